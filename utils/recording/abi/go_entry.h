/* What a gc function's own code tells of the registers that its arguments come in. */
#pragma once

#include "utils/program/code_shapes.h"
#include "utils/recording/abi/abi.h"

/* A register that a function saves before it lets its stack grow. */
struct spill {
	uint64_t from;	       /* an offset in struct registers */
	uint32_t offset, size; /* in the area that the caller sets aside */
};

struct spills {
	struct spill items[MAX_PIECES];
	size_t count;
	uint64_t callee; /* to be verified: other code may look the same */
};

/* The machine has these two. False if the function opens with no stack check. */
bool go_read_spills(struct machine_code function, struct spills *spills);

/* One instruction. Places count from the function's start, and 0 is nowhere. */
struct entry_step {
	uint64_t next, branch;
	uint32_t reads,
		writes; /* a bit for each general register: what it surely reads, and may write */
};

struct entry_step go_read_step(struct machine_code function, uint64_t at);

/* How many general registers its arguments take at least, going by those that it reads first. */
size_t go_least_registers(struct machine_code function);

/* Of the general register for this word of the arguments, its offset in struct registers. */
uint64_t go_argument_register(size_t position);
