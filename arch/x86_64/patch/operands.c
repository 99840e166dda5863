/* Takes apart an instruction whose shape is known. */
#include "patch/operands.h"

static uint64_t signed_number(const uint8_t *bytes, size_t size)
{
	uint64_t number = 0;

	if (!size || size > sizeof(number))
		return 0;

	uint64_t sign = 1ULL << (size * 8 - 1);

	memcpy(&number, bytes, size);
	return (number ^ sign) - sign;
}

/* Returns the size of the ModRM byte and what belongs to it. */
static size_t read_modrm(const uint8_t *bytes, uint8_t rex, struct operands *operands)
{
	unsigned mode = bytes[0] >> 6;
	bool has_index_byte = mode != 3 && (bytes[0] & 7) == 4;
	unsigned base = bytes[has_index_byte] & 7;
	bool has_base = mode || base != 5;
	size_t displacement_bytes = displacement_size(mode, has_base);

	operands->is_memory = mode != 3;
	operands->reg = (bytes[0] >> 3 & 7) | (rex & 4) << 1;
	if (has_base)
		operands->base = base | (rex & 1) << 3;
	if (has_index_byte) {
		unsigned index = (bytes[1] >> 3 & 7) | (rex & 2) << 2;

		operands->index = index == REGISTER_RSP ? NO_REGISTER : index;
		operands->scale = 1 << (bytes[1] >> 6);
	}
	operands->displacement = signed_number(bytes + 1 + has_index_byte, displacement_bytes);
	return 1 + has_index_byte + displacement_bytes;
}

struct operands operands_read(struct shape shape, const uint8_t *bytes, uint64_t address)
{
	static const uint8_t prefixes[] = { 0x2e, 0x3e, 0x64, 0x65, 0xf2, 0xf3 };
	struct operands operands = { .base = NO_REGISTER, .index = NO_REGISTER };
	uint8_t padded[2 * MAX_INSTRUCTION_SIZE] = { 0 };
	size_t at = 0;

	memcpy(padded, bytes, shape.size);
	for (; memchr(prefixes, padded[at], sizeof(prefixes)); at++) {
		operands.is_untracked |= padded[at] == 0x3e;
		operands.has_segment |= padded[at] == 0x64 || padded[at] == 0x65;
	}

	uint8_t rex = padded[at] >> 4 == 4 ? padded[at++] : 0;

	operands.is_wide = rex & 8;
	operands.opcode = padded[at++];
	if (operands.opcode == 0x0f)
		operands.opcode = 0x0f00 | padded[at++];
	if (shape.operand_offset == at + 1 && !(shape.flags & HAS_TARGET))
		at += read_modrm(padded + at, rex, &operands);
	if (shape.flags & PC_RELATIVE)
		operands.displacement = shape_target(shape, bytes, address);
	operands.immediate = signed_number(padded + at, shape.size - at);
	return operands;
}
