/* What an instruction does, in terms that hold on every machine. See machine/decode.h. */
#pragma once

#include <stdbool.h>
#include <stdint.h>

enum operation {
	OP_PLAIN,
	OP_NOP,
	OP_BREAKPOINT,
	OP_JUMP,
	OP_BRANCH, /* conditional */
	OP_CALL,
	OP_INDIRECT_JUMP,
	OP_INDIRECT_CALL,
	OP_RETURN,
	OP_FIXED, /* cannot be moved */
	OP_STOP,  /* likewise, and nothing follows it */
};

enum operand_flag {
	HAS_TARGET = 1 << 0,  /* a relative branch */
	PC_RELATIVE = 1 << 1, /* a memory operand */
	MAY_FAULT = 1 << 2,   /* by memory other than the stack or a variable, or by division */
	USES_FRAME_POINTER = 1 << 3, /* may fault if that register is no frame pointer */
	ONLY_ADDRESS = 1 << 4,	     /* its memory operand is not accessed */
	ON_STACK = 1 << 5,	     /* it accesses memory based on the stack pointer */
	READS_FLAGS = 1 << 6,
	SETS_FLAGS = 1 << 7,
};

struct named_address {
	uint64_t address;
	bool is_read;
};
