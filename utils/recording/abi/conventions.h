/* What the files of this stage ask of each other. */
#pragma once

#include <stddef.h>

#include "utils/recording/abi/abi.h"

/* Types may share parts, so a walk over one needs a bound of its own. */
#define MAX_VISITS 4096

struct register_order {
	const uint8_t *general;
	size_t general_count, vector_count;
};

static inline uint64_t general_offset(unsigned number)
{
	return offsetof(struct registers, general) + number * sizeof(uint64_t);
}

static inline uint64_t vector_offset(unsigned number)
{
	return offsetof(struct registers, vector) + number * 2 * sizeof(uint64_t);
}

/* What the values so far have used. */
struct allocation {
	const struct register_order *order;
	size_t generals, vectors;
	uint64_t stack;
	bool is_gccgo;
	bool is_in_doubt; /* after a value of unknown class, no later one can be found */
};

extern const struct value_type address_type;

/* Gives the next register to `size` bytes at `offset` of a value. False if none is left. */
bool allocate_register(struct allocation *allocation, bool is_vector, uint64_t offset,
		       uint64_t size, struct place *place);
struct place allocate_stack(struct allocation *allocation, uint64_t size, uint64_t align);

uint64_t go_place(enum convention convention, struct prototype *prototype);

/* The machine has these. */
extern const struct register_order c_arguments, go_registers;
struct place c_place_argument(struct allocation *allocation, const struct value_type *type);

/* Comes first, since the result may use up some of what the arguments would get. */
struct place c_place_result(const struct value_type *type, struct allocation *arguments);
