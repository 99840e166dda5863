/* The fields and families of instructions, each of which is one word. */
#pragma once

#include <stdbool.h>
#include <stdint.h>
#include <string.h>

#include "machine/registers.h"
#include "utils/program/code_shapes.h"

#define INSTRUCTION_SIZE 4

#define CALLER_SAVED 0x4007ffffU /* x0 to x18, and x30 */

/* Whole instructions, or with zeros in their operands. */
#define CODE_NOP 0xd503201fU
#define CODE_LANDING_PAD 0xd503245fU /* bti c */
#define CODE_STRIP_LINK 0xd50320ffU  /* xpaclri */
#define CODE_SYSTEM_CALL 0xd4000001U
#define CODE_RETURN 0xd65f03c0U
#define CODE_JUMP 0x14000000U
#define CODE_CALL 0x94000000U
#define CODE_JUMP_TO_REGISTER 0xd61f0000U
#define CODE_CALL_REGISTER 0xd63f0000U
#define CODE_READ_THREAD_POINTER 0xd53bd040U

static inline uint32_t word_in(const uint8_t *bytes)
{
	uint32_t word;

	memcpy(&word, bytes, sizeof(word));
	return word;
}

/* Outside the code it is 0, which is no instruction. */
static inline uint32_t word_of(struct machine_code code, uint64_t address)
{
	uint64_t at = address - code.address;

	return at < code.size && code.size - at >= INSTRUCTION_SIZE ? word_in(code.bytes + at) : 0;
}

static inline uint32_t field(uint32_t word, unsigned lowest, unsigned bits)
{
	return word >> lowest & ((1U << bits) - 1);
}

static inline int64_t signed_field(uint32_t word, unsigned lowest, unsigned bits)
{
	return (int32_t)(word << (32 - lowest - bits)) >> (32 - bits);
}

/* The destination, or what is stored. */
static inline unsigned first_register(uint32_t word)
{
	return field(word, 0, 5);
}

/* The first source, or the base of an address. */
static inline unsigned second_register(uint32_t word)
{
	return field(word, 5, 5);
}

/* b and bl. */
static inline bool is_long_branch(uint32_t word)
{
	return (word & 0x7c000000) == CODE_JUMP;
}

/* br, blr and ret. */
static inline bool is_register_branch(uint32_t word)
{
	return word >> 25 == 0x6b;
}

/* b.cond, bc.cond, cbz and cbnz. */
static inline bool is_conditional_branch(uint32_t word)
{
	return word >> 24 == 0x54 || (word & 0x7e000000) == 0x34000000;
}

/* tbz and tbnz. */
static inline bool is_bit_branch(uint32_t word)
{
	return (word & 0x7e000000) == 0x36000000;
}

static inline bool is_adr(uint32_t word)
{
	return (word & 0x9f000000) == 0x10000000;
}

static inline bool is_adrp(uint32_t word)
{
	return (word & 0x9f000000) == 0x90000000;
}

static inline bool is_literal_load(uint32_t word)
{
	return (word & 0x3b000000) == 0x18000000;
}

/* Any of SVE. */
static inline bool is_scalable(uint32_t word)
{
	return field(word, 25, 4) == 2;
}

/* add of a number below 4096 to a whole register. */
static inline bool adds_number(uint32_t word)
{
	return word >> 22 == 0x244;
}

/* bti, and paciasp and pacibsp, which count as one. */
static inline bool is_landing_pad(uint32_t word)
{
	return (word & 0xffffff3f) == 0xd503241f || (word & 0xffffffbf) == 0xd503233f;
}

/* The address that any of these kinds names by its distance. */
static inline uint64_t relative_target(uint32_t word, uint64_t address)
{
	int64_t distance = signed_field(word, 5, 19) * INSTRUCTION_SIZE;

	if (is_adrp(word))
		return (address & ~(uint64_t)0xfff) +
		       (uint64_t)(distance + field(word, 29, 2)) * 0x1000;
	if (is_adr(word))
		distance += field(word, 29, 2);
	else if (is_long_branch(word))
		distance = signed_field(word, 0, 26) * INSTRUCTION_SIZE;
	else if (is_bit_branch(word))
		distance = signed_field(word, 5, 14) * INSTRUCTION_SIZE;
	return address + (uint64_t)distance;
}

/* A load or store of one register or a pair, at a base plus a number that leaves the base alone. */
struct access {
	int32_t offset;
	uint8_t base, registers[2];
	uint8_t count; /* 0 for any other instruction */
	uint8_t size;  /* of each */
	bool is_load, is_vector;
};

struct access access_of(uint32_t word);

/* Whether the instruction sets its first register to a number, and to which. */
bool sets_constant(uint32_t word, uint64_t *number);

/* Whether it sets the stack pointer, and by how much that rises: 0 if that is no constant. */
bool moves_stack(uint32_t word, int64_t *rise);

/* A bit for each of x0 to x30: those that it surely reads, and those that it may write. */
uint32_t registers_read(uint32_t word);
uint32_t registers_written(uint32_t word);
