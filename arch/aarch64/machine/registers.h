/* The registers that a probe saves for a hook or a capture. */
#pragma once

#include <stdint.h>

/* x0 to x30 go by their numbers. */
enum general_register {
	REGISTER_C_RESULT = 0,
	REGISTER_RESULT_ADDRESS = 8,
	REGISTER_VENEER = 16, /* this and the next: a linker may overwrite them in any call */
	REGISTER_GC_TEMPORARY = 27,
	REGISTER_G,
	REGISTER_FRAME,
	REGISTER_LINK,
	REGISTER_STACK,
	REGISTER_ZERO = REGISTER_STACK, /* the instruction decides which is meant */
};

/* From the call's address. */
#define FIRST_STACK_ARGUMENT 8

/* gc's first one lies so much further, past the caller's saved link register. */
#define GC_ARGUMENT_GAP 8

#define GC_ARGUMENT_REGISTERS 32

/* For help and errors. */
#define EXAMPLE_SECOND_ARGUMENT "%x1"
#define EXAMPLE_REGISTERS "%x0, %x0+x1, %d0"

/* In the stack pointer's place is the probed call's address: see machine/memory.h. */
struct registers {
	uint64_t general[32];
	uint64_t vector[16][2]; /* saved only where asked for */
};
