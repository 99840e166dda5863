/* Measures instructions from the opcode maps alone, and finds the addresses in them. */
#pragma once

#include <stdbool.h>
#include <stddef.h>
#include <stdint.h>

enum mention {
	MENTIONS_NOTHING,
	MENTIONS_JUMP, /* `number` is a distance from the instruction's end, as for the next two */
	MENTIONS_CALL,
	MENTIONS_NEARBY, /* an operand relative to rip */
	MENTIONS_NUMBER, /* an immediate or a displacement that is large enough for an address */
};

struct measured {
	uint64_t number;
	uint8_t size; /* 0 for what is no instruction */
	uint8_t mention;
	bool is_indirect_jump;
};

struct measured measure_instruction(const uint8_t *bytes, size_t available);
