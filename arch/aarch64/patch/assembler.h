/* Encodes the few kinds of instruction that probes are made of. None of them sets the flags. */
#pragma once

#include "machine/instructions.h"
#include "utils/base/buffer.h"

static inline void put(struct buffer *code, uint32_t word)
{
	buffer_add(code, &word, sizeof(word));
}

/* Those that end in 32 work on the low halves. Register 31 is zero here. */
enum arithmetic {
	DO_ADD = 0x8b000000U,
	DO_SUBTRACT = 0xcb000000U,
	DO_OR = 0xaa000000U,
	DO_XOR = 0xca000000U,
	DO_XOR32 = 0x4a000000U,
	DO_MULTIPLY32 = 0x1b007c00U,
};

/* to = first OP (second << shift) */
static inline void put_arithmetic(struct buffer *code, enum arithmetic operation, unsigned to,
				  unsigned first, unsigned second, unsigned shift)
{
	put(code, operation | second << 16 | shift << 10 | first << 5 | to);
}

static inline void put_move(struct buffer *code, unsigned to, unsigned from)
{
	put_arithmetic(code, DO_OR, to, REGISTER_ZERO, from, 0);
}

/* Of a number within 16 MiB either way. Register 31 is the stack pointer here. */
void put_add(struct buffer *code, unsigned to, unsigned from, int32_t number);

/* Takes so many bits of a register, from `lowest` on. */
static inline void put_extract(struct buffer *code, unsigned to, unsigned from, unsigned lowest,
			       unsigned bits)
{
	put(code, 0xd3400000 | lowest << 16 | (lowest + bits - 1) << 10 | from << 5 | to);
}

static inline void put_align_to_16(struct buffer *code, unsigned to, unsigned from)
{
	put(code, 0x927cec00 | from << 5 | to);
}

void put_constant(struct buffer *code, unsigned to, uint64_t number);

enum transfer_form {
	DO_STORE32 = 0xb8000000U,
	DO_LOAD32 = 0xb8400000U,
	DO_STORE = 0xf8000000U,
	DO_LOAD = 0xf8400000U,
	DO_PREFETCH = 0xf8800000U, /* its register is one of the next */
	DO_STORE_FLOAT = 0xfc000000U,
};

#define FOR_WRITING 16

/* An offset that does not fit goes through the register that is loaded, or else through this. */
#define OFFSET_SPARE 24

void put_access(struct buffer *code, enum transfer_form form, unsigned which, unsigned base,
		int64_t offset);

/* At base + index, or with `scales` at base + index * size. */
static inline void put_indexed(struct buffer *code, enum transfer_form form, unsigned which,
			       unsigned base, unsigned index, bool scales)
{
	put(code, form | 0x206800 | index << 16 | (unsigned)scales << 12 | base << 5 | which);
}

enum pair_form {
	DO_STORE_PAIR = 0xa9000000U,
	DO_LOAD_PAIR = 0xa9400000U,
	DO_PUSH_PAIR = 0xa9800000U,	      /* the base moves first */
	DO_STORE_PAIR_AND_STEP = 0xa8800000U, /* it moves afterwards */
	DO_POP_PAIR = 0xa8c00000U,	      /* likewise */
	DO_STORE_VECTOR_PAIR = 0xad000000U,
};

static inline void put_pair(struct buffer *code, enum pair_form form, unsigned first,
			    unsigned second, unsigned base, int32_t offset)
{
	int32_t size = form == DO_STORE_VECTOR_PAIR ? 16 : 8;

	put(code, form | (uint32_t)(offset / size & 0x7f) << 15 | second << 10 | base << 5 | first);
}

/* Of the word at this offset in the code, which is within a megabyte. */
void put_literal_load(struct buffer *code, unsigned to, size_t literal);

/* adrp, to the page so many bytes from its own. */
uint32_t page_at(unsigned to, int64_t distance);

/* Unlike br, it may lead to what is no landing pad. */
static inline uint32_t return_through(unsigned holder)
{
	return (CODE_RETURN & ~(31U << 5)) | holder << 5;
}

/* Branches, as yet without a distance. */
static inline uint32_t if_zero(unsigned tested)
{
	return 0xb4000000 | tested;
}

static inline uint32_t if_not_zero(unsigned tested)
{
	return 0xb5000000 | tested;
}

static inline uint32_t if_bit_clear(unsigned tested, unsigned bit)
{
	return 0x36000000 | (bit >> 5) << 31 | (bit & 31) << 19 | tested;
}

static inline uint32_t if_not_negative(unsigned tested)
{
	return if_bit_clear(tested, 63);
}

static inline uint32_t if_negative(unsigned tested)
{
	return if_not_negative(tested) | 1U << 24;
}

/* Any kind of branch, with its distance replaced. */
uint32_t with_distance(uint32_t branch, int64_t distance);

/* To an offset that is known. */
static inline void put_branch(struct buffer *code, uint32_t branch, size_t target)
{
	put(code, with_distance(branch, (int64_t)(target - code->size)));
}

/* A place that is still to come. All zeros is a new one. */
struct label {
	uint32_t past_last_use; /* each use leads to the one before it, and the first to itself */
};

void put_branch_ahead(struct buffer *code, uint32_t branch, struct label *label);
void put_label(struct buffer *code, struct label label);
