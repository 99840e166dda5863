/* Decodes instructions as far as moving them needs. */
#pragma once

#include <stddef.h>
#include <stdint.h>

#include "utils/base/error.h"

#define MAX_INSTRUCTION_SIZE 15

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
	HAS_TARGET = 1 << 0,   /* a relative branch, which ends the instruction */
	RIP_RELATIVE = 1 << 1, /* a memory operand, at `operand_offset` */
	MAY_FAULT = 1 << 2,    /* by memory other than the stack or a variable, or by division */
	USES_FRAME_POINTER = 1 << 3, /* may fault if rbp is no frame pointer */
	INDEXES_WORDS = 1 << 4,	     /* a memory operand scaled by 8 */
	ON_STACK = 1 << 5,	     /* a memory operand based on rsp */
};

/* What instructions have in common that differ only in displacements and immediates. */
struct shape {
	uint8_t size, operation, flags;
	uint8_t operand_offset; /* of a branch's distance, or else just past the ModRM byte */
};

struct decoder;

struct decoder *decoder_create(struct error *error);
void decoder_free(struct decoder *decoder);

/* False for what is no instruction, or is cut short. */
bool decode_shape(struct decoder *decoder, const uint8_t *bytes, size_t available,
		  struct shape *shape);

/* The address that a HAS_TARGET or RIP_RELATIVE instruction names. */
uint64_t shape_target(struct shape shape, const uint8_t *bytes, uint64_t address);
