/* Encodes the few kinds of instruction that probes are made of. */
#include "patch/assembler.h"

#include "utils/recording/patch/routines.h"

enum byte {
	BYTE_ESCAPE = 0x0f,
	BYTE_REX = 0x40,
	BYTE_THREAD_PREFIX = 0x64,
	BYTE_SHORT_BRANCH = 0x70,
	BYTE_LONG_BRANCH = 0x80,
	BYTE_CONSTANT = 0xb8,
	BYTE_RETURN = 0xc3,
	BYTE_TRAP = 0xcc,
};

#define LONGEST_INSTRUCTION 15

/* In a ModRM byte: a SIB byte follows; and without a displacement, there is no base. */
#define HAS_SIB 4
#define NO_BASE 5

static bool fits_byte(int64_t number)
{
	return number == (int8_t)number;
}

static uint8_t *add_number(uint8_t *at, int64_t number, size_t size)
{
	memcpy(at, &number, size);
	return at + size;
}

/* `end` is where in the code the instruction would end without this operand. */
static uint8_t *add_operand(uint8_t *at, unsigned first, struct operand operand, size_t end)
{
	unsigned base = operand.base % 8, fields = first % 8 << 3;
	unsigned mode = fits_byte(operand.offset) ? operand.offset || base == NO_BASE : 2;

	if (operand.kind == OPERAND_REGISTER) {
		*at++ = 0xc0 | fields | base;
		return at;
	}
	if (operand.kind == OPERAND_CODE) {
		*at++ = fields | NO_BASE;
		return add_number(at, operand.offset - (int64_t)(end + 1 + 4), 4);
	}
	if (operand.kind == OPERAND_THREAD) {
		*at++ = fields | HAS_SIB;
		*at++ = HAS_SIB << 3 | NO_BASE;
		return add_number(at, operand.offset, 4);
	}

	bool is_indexed = operand.kind == OPERAND_INDEXED;

	*at++ = mode << 6 | fields | (is_indexed ? HAS_SIB : base);
	if (is_indexed || base == HAS_SIB)
		*at++ = (is_indexed ? operand.index % 8 : HAS_SIB) << 3 | base;
	return add_number(at, operand.offset, mode == 2 ? 4 : mode);
}

void put_with_both(struct buffer *code, enum form form, unsigned first, struct operand second,
		   int64_t number)
{
	uint8_t *at = buffer_room(code, LONGEST_INSTRUCTION);
	unsigned rex = (form & FORM_WIDE ? 8 : 0) | first / 8 << 2 | second.index / 8 << 1 |
		       second.base / 8;
	bool is_shortened = (form & FORM_SHORTENS) && fits_byte(number);
	size_t number_size = form & FORM_NUMBER ? 4 : 0;

	if (is_shortened || (form & FORM_BYTE_NUMBER))
		number_size = 1;
	if (second.kind == OPERAND_THREAD)
		*at++ = BYTE_THREAD_PREFIX;
	if (rex)
		*at++ = BYTE_REX | rex;
	if (form & FORM_ESCAPED)
		*at++ = BYTE_ESCAPE;
	*at++ = (uint8_t)form + (is_shortened ? 2 : 0);
	at = add_operand(at, first, second, (size_t)(at - code->bytes) + number_size);
	code->size = (size_t)(add_number(at, number, number_size) - code->bytes);
}

void put_constant(struct buffer *code, enum general_register to, uint64_t number)
{
	bool is_wide = number > UINT32_MAX;

	if (is_wide || to / 8)
		buffer_add_byte(code, BYTE_REX | (is_wide ? 8 : 0) | to / 8);
	buffer_add_byte(code, BYTE_CONSTANT | to % 8);
	buffer_add(code, &number, is_wide ? 8 : 4);
}

void put_read_counter(struct buffer *code)
{
	buffer_add(code, (const uint8_t[]){ BYTE_ESCAPE, 0x31 }, 2);
}

void put_return(struct buffer *code)
{
	buffer_add_byte(code, BYTE_RETURN);
}

void put_alignment(struct buffer *code, size_t unit)
{
	while (code->size % unit)
		buffer_add_byte(code, BYTE_TRAP);
}

static void put_long_jump(struct buffer *code, enum jump jump, uint32_t word)
{
	if (jump == JUMP_ALWAYS || jump == JUMP_AS_CALL)
		buffer_add_byte(code, jump);
	else
		buffer_add(code, (const uint8_t[]){ BYTE_ESCAPE, BYTE_LONG_BRANCH | jump }, 2);
	buffer_add(code, &word, sizeof(word));
}

static void aim(struct buffer *code, size_t end, size_t target)
{
	add_number(code->bytes + end - 4, (int64_t)(target - end), 4);
}

void put_jump(struct buffer *code, enum jump jump, size_t target)
{
	put_long_jump(code, jump, 0);
	aim(code, code->size, target);
}

void put_jump_ahead(struct buffer *code, enum jump jump, struct label *label)
{
	put_long_jump(code, jump, label->last_use);
	label->last_use = (uint32_t)code->size;
}

void put_label(struct buffer *code, struct label label)
{
	for (uint32_t use = label.last_use, earlier; use; use = earlier) {
		memcpy(&earlier, code->bytes + use - sizeof(earlier), sizeof(earlier));
		aim(code, use, code->size);
	}
}

size_t put_skip(struct buffer *code, enum jump condition)
{
	buffer_add(code, (const uint8_t[]){ BYTE_SHORT_BRANCH | condition, 0 }, 2);
	return code->size;
}

void end_skip(struct buffer *code, size_t skip)
{
	code->bytes[skip - 1] = (uint8_t)(code->size - skip);
}
