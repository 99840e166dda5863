/* Where arguments lie at a function's first instruction, and results at its return. */
#pragma once

#include "machine/registers.h"
#include "utils/trace/values/type.h"

enum convention {
	CONVENTION_C, /* C, C++ and gccgo */
	CONVENTION_GO_REGISTERS,
	CONVENTION_GO_STACK,
};

enum piece_source {
	PIECE_REGISTER,	   /* `from` is an offset in struct registers */
	PIECE_STACK,	   /* `from` counts from the call's address on the stack */
	PIECE_FLOAT_STACK, /* `from` counts from the start of what copy_float_stack() reads */
	PIECE_CONSTANT,	   /* `from` is the bytes themselves */
	PIECE_KEPT,	   /* as PIECE_REGISTER, but as it was at the call's entry */
};

struct piece {
	enum piece_source source;
	uint64_t from;
	uint64_t offset, size; /* within the value */
};

#define MAX_PIECES GC_ARGUMENT_REGISTERS

/* All zeros is an unknown place. */
struct place {
	bool is_known;
	bool is_indirect; /* the pieces hold an address, and the value lies `offset` past it */
	uint64_t offset;
	size_t count;
	struct piece pieces[MAX_PIECES]; /* by offset */
};

/* An argument or a result. */
struct slot {
	const char *name;
	const struct value_type *type;
	struct place place;
};

typedef VECTOR(struct slot) slot_list;

struct prototype {
	slot_list arguments, results;
	bool is_variadic;
	bool is_gccgo;
};

static inline void prototype_free(struct prototype *prototype)
{
	vector_free(&prototype->arguments);
	vector_free(&prototype->results);
}

/* Fills in every place. For gc it returns the size of the call's area on the caller's stack. */
uint64_t abi_place(enum convention convention, struct prototype *prototype);

/* Keeps the bytes from `offset` to `offset + size` of a place that is not indirect. */
void place_narrow(struct place *place, uint64_t offset, uint64_t size);

/* Has a value on the stack read as memory that may not be there, since it is only claimed. */
void place_distrust(struct place *place);

static inline bool place_add(struct place *place, struct piece piece)
{
	if (place->count == MAX_PIECES)
		return false;
	place->pieces[place->count++] = piece;
	return true;
}

/*
 * Older Go compilers leave blank parameters out of DWARF. Given where DWARF says the others are,
 * this moves them there, and forgets each place that the missing ones leave in doubt. With
 * `area_matches`, they can only be small ones hidden in padding.
 */
void abi_allow_for_blanks(enum convention convention, struct prototype *prototype,
			  const struct place *stated, bool area_matches);

/* The machine has these two. Each gives an offset in struct registers. */
bool register_by_name(const char *name, size_t length, uint64_t *offset);
bool argument_register_by_dwarf(enum convention convention, uint64_t number, uint64_t *offset);

/* The register's number if it is a general one, else -1. */
int register_general_number(uint64_t offset);
bool register_is_vector(uint64_t offset);
