/* What a gc function's own code tells of the registers that its arguments come in. */
#pragma once

#include "machine/elf.h"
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

/* A bit for each general register that the function surely reads before it writes it. */
uint32_t go_registers_read(struct machine_code function);

/* How many general registers its arguments take at least, going by that. */
size_t go_least_registers(struct machine_code function);

/* Of the general register for this word of the arguments, its offset in struct registers. */
uint64_t go_argument_register(size_t position);
