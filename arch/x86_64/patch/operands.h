/* The operands of an integer instruction, for following the value in a register. */
#pragma once

#include "machine/decode.h"
#include "machine/registers.h"

#define NO_REGISTER 16

struct operands {
	uint16_t opcode; /* 0x0fXX for one of two bytes */
	bool is_wide, is_memory, has_segment;
	bool is_untracked; /* notrack, which compilers put on the jump of a switch */
	uint8_t reg;
	uint8_t base; /* if not `is_memory`, the other register */
	uint8_t index, scale;
	uint64_t displacement; /* relative to rip, the address itself */
	uint64_t immediate;
};

struct operands operands_read(struct shape shape, const uint8_t *bytes, uint64_t address);
