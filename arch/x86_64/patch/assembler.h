/* Encodes the few kinds of instruction that probes are made of. */
#pragma once

#include "machine/registers.h"
#include "utils/base/buffer.h"

enum operand_kind {
	OPERAND_REGISTER,
	OPERAND_MEMORY,
	OPERAND_INDEXED, /* the sum of two registers and the offset */
	OPERAND_THREAD,	 /* from the thread pointer */
	OPERAND_CODE,	 /* from the start of the code that is being written */
};

struct operand {
	enum operand_kind kind;
	enum general_register base, index;
	int32_t offset;
};

static inline struct operand in_register(enum general_register number)
{
	return (struct operand){ .kind = OPERAND_REGISTER, .base = number };
}

static inline struct operand in_memory(enum general_register base, int64_t offset)
{
	return (struct operand){ .kind = OPERAND_MEMORY, .base = base, .offset = (int32_t)offset };
}

static inline struct operand at_sum(enum general_register base, enum general_register index,
				    int32_t offset)
{
	return (struct operand){ OPERAND_INDEXED, base, index, offset };
}

static inline struct operand in_thread(int32_t offset)
{
	return (struct operand){ .kind = OPERAND_THREAD, .offset = offset };
}

static inline struct operand in_code(size_t offset)
{
	return (struct operand){ .kind = OPERAND_CODE, .offset = (int32_t)offset };
}

/* A form is an opcode with these. */
enum form_flag {
	FORM_WIDE = 1 << 8,
	FORM_ESCAPED = 1 << 9,
	FORM_BYTE_NUMBER = 1 << 10,
	FORM_NUMBER = 1 << 11,
	FORM_SHORTENS = 1 << 12, /* the opcode two further takes a number of one byte */
	FORM_DIGIT = 1 << 13,	 /* times what stands in place of a register */
};

/* Those that end in 32 work on the low halves. The register is the first operand, but in a store.
 */
enum form {
	DO_LOAD32 = 0x8b,
	DO_LOAD = DO_LOAD32 | FORM_WIDE,
	DO_STORE32 = 0x89,
	DO_STORE = DO_STORE32 | FORM_WIDE,
	DO_ADDRESS = 0x8d | FORM_WIDE,
	DO_ADD = 0x03 | FORM_WIDE,
	DO_OR = 0x0b | FORM_WIDE,
	DO_SUBTRACT = 0x2b | FORM_WIDE,
	DO_XOR = 0x33 | FORM_WIDE,
	DO_COMPARE32 = 0x3b,
	DO_COMPARE = DO_COMPARE32 | FORM_WIDE,
	DO_TEST8 = 0x84,
	DO_TEST = 0x85 | FORM_WIDE,
	DO_SWAP = 0x87 | FORM_WIDE,
	DO_LOAD_IF_ABOVE = 0x47 | FORM_ESCAPED | FORM_WIDE,
	DO_STORE_VECTOR = 0x11 | FORM_ESCAPED,
	DO_STORE_VECTOR_LOW = 0x13 | FORM_ESCAPED,
	DO_STORE_VECTOR_HIGH = 0x17 | FORM_ESCAPED,
	DO_MULTIPLY32 = 0x69 | FORM_NUMBER | FORM_SHORTENS,

	/* These have no register. */
	DO_SET32 = 0xc7 | FORM_NUMBER,
	DO_SET = DO_SET32 | FORM_WIDE,
	DO_ADD_NUMBER = 0x81 | FORM_NUMBER | FORM_SHORTENS | FORM_WIDE,
	DO_OR_NUMBER32 = 0x81 | FORM_NUMBER | FORM_SHORTENS | 1 * FORM_DIGIT,
	DO_AND_NUMBER32 = 0x81 | FORM_NUMBER | FORM_SHORTENS | 4 * FORM_DIGIT,
	DO_AND_NUMBER = DO_AND_NUMBER32 | FORM_WIDE,
	DO_COMPARE_NUMBER32 = 0x81 | FORM_NUMBER | FORM_SHORTENS | 7 * FORM_DIGIT,
	DO_COMPARE_NUMBER = DO_COMPARE_NUMBER32 | FORM_WIDE,
	DO_SHIFT_LEFT = 0xc1 | FORM_BYTE_NUMBER | FORM_WIDE | 4 * FORM_DIGIT,
	DO_SHIFT_RIGHT = 0xc1 | FORM_BYTE_NUMBER | FORM_WIDE | 5 * FORM_DIGIT,
	DO_CALL_THROUGH = 0xff | 2 * FORM_DIGIT,
	DO_PREFETCH_FOR_WRITING = 0x0d | FORM_ESCAPED | 1 * FORM_DIGIT,
};

void put_with_both(struct buffer *code, enum form form, unsigned first, struct operand second,
		   int64_t number);

static inline void put(struct buffer *code, enum form form, unsigned first, struct operand second)
{
	put_with_both(code, form, first, second, 0);
}

/* For a form without a register. */
static inline void put_on(struct buffer *code, enum form form, struct operand operand,
			  int64_t number)
{
	put_with_both(code, form, form / FORM_DIGIT, operand, number);
}

void put_constant(struct buffer *code, enum general_register to, uint64_t number);
void put_read_counter(struct buffer *code);
void put_return(struct buffer *code);

enum jump {
	IF_BELOW = 2,
	IF_NOT_BELOW,
	IF_EQUAL,
	IF_NOT_EQUAL,
	JUMP_ALWAYS = 0xe9,
	JUMP_AS_CALL = 0xe8,
};

/* To an offset that is known. */
void put_jump(struct buffer *code, enum jump jump, size_t target);

/* A place that is still to come. All zeros is a new one. */
struct label {
	uint32_t last_use; /* each use holds the one before it */
};

void put_jump_ahead(struct buffer *code, enum jump jump, struct label *label);
void put_label(struct buffer *code, struct label label);

/* Over at most 127 bytes. Pass what the first returns to the second. */
size_t put_skip(struct buffer *code, enum jump condition);
void end_skip(struct buffer *code, size_t skip);
