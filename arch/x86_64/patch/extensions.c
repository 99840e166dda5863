/*
 * Decodes the families of instructions that grow with every processor: VEX, EVEX, the three-byte
 * opcodes and the system groups. Capstone lacks many of them and misreads some, differently in each
 * version. None of them branches, and their encoding is regular.
 */
#include "machine/decode.h"

enum opcode_map {
	MAP_0F = 1,
	MAP_0F38,
	MAP_0F3A,
	MAP_HALF_FLOATS = 5,
	MAP_MORE_HALF_FLOATS,
};

struct encoding {
	size_t modrm_offset;
	unsigned map;
	uint8_t opcode;
	uint8_t extensions; /* as in a REX prefix */
	uint8_t extra_register;
	bool is_vex, has_segment, has_short_address;
};

static size_t read_prefixes(const uint8_t *bytes, struct encoding *encoding)
{
	static const uint8_t prefixes[] = { 0x26, 0x2e, 0x36, 0x3e, 0x64,
					    0x65, 0x66, 0x67, 0xf2, 0xf3 };
	size_t at = 0;

	for (; at < MAX_INSTRUCTION_SIZE && memchr(prefixes, bytes[at], sizeof(prefixes)); at++) {
		encoding->has_segment |= bytes[at] == 0x64 || bytes[at] == 0x65;
		encoding->has_short_address |= bytes[at] == 0x67;
	}
	return at;
}

/* Shadow stacks, protection keys, fences and the like. endbr64 and its twin are capstone's. */
static bool is_system_group(const uint8_t *opcode)
{
	return opcode[0] == 0x01 || opcode[0] == 0xae || opcode[0] == 0xc7 ||
	       (opcode[0] == 0x1e && opcode[1] != 0xfa && opcode[1] != 0xfb);
}

static bool read_opcode(const uint8_t *bytes, struct encoding *encoding)
{
	size_t at = read_prefixes(bytes, encoding);
	uint8_t first = bytes[at];

	encoding->is_vex = first == 0xc4 || first == 0xc5 || first == 0x62;
	if (encoding->is_vex) {
		bool is_short = first == 0xc5, is_evex = first == 0x62;
		uint8_t map_bits = is_evex ? 0x0f : 0x1f;

		encoding->map = is_short ? MAP_0F : bytes[at + 1] & map_bits;
		encoding->extensions = (uint8_t)~bytes[at + 1] >> 5 & (is_short ? 4 : 7);
		encoding->extra_register = (uint8_t)~bytes[at + (is_short ? 1 : 2)] >> 3 & 15;
		at += is_short ? 2 : 3 + is_evex;
	} else {
		if (first >> 4 == 4)
			encoding->extensions = bytes[at++] & 7;
		if (bytes[at++] != 0x0f)
			return false;
		encoding->map = bytes[at] == 0x38 ? MAP_0F38 : MAP_0F;
		if (bytes[at] == 0x3a)
			encoding->map = MAP_0F3A;
		if (encoding->map != MAP_0F)
			at++;
		else if (!is_system_group(bytes + at))
			return false;
	}
	encoding->opcode = bytes[at];
	encoding->modrm_offset = at + 1;
	return (encoding->map >= MAP_0F && encoding->map <= MAP_0F3A) ||
	       (first == 0x62 &&
		(encoding->map == MAP_HALF_FLOATS || encoding->map == MAP_MORE_HALF_FLOATS));
}

static bool has_immediate(const struct encoding *encoding)
{
	uint8_t opcode = encoding->opcode;

	return encoding->map == MAP_0F3A ||
	       (encoding->map == MAP_0F && ((opcode >= 0x70 && opcode <= 0x73) || opcode == 0xc2 ||
					    (opcode >= 0xc4 && opcode <= 0xc6)));
}

/* All that it may write. Most of these instructions write vectors only. */
static uint16_t written_registers(const struct encoding *encoding, uint8_t modrm)
{
	static const uint8_t from_vectors[] = { 0x2c, 0x2d, 0x50, 0x78, 0x79, 0x93, 0xc5, 0xd7 };
	uint16_t reg = 1U << ((modrm >> 3 & 7) | (encoding->extensions & 4) << 1);
	uint16_t rm = modrm >= 0xc0 ? 1U << ((modrm & 7) | (encoding->extensions & 1) << 3) : 0;
	uint8_t opcode = encoding->opcode;

	if (encoding->map == MAP_0F38 || encoding->map == MAP_0F3A) {
		if (opcode >= 0xf0) /* those that take no vectors */
			return reg | (encoding->is_vex && (opcode == 0xf3 || opcode == 0xf6)
					      ? 1U << encoding->extra_register
					      : 0);
		return encoding->map == MAP_0F3A && opcode >= 0x14 && opcode <= 0x17 ? rm : 0;
	}
	if (!encoding->is_vex)
		return opcode == 0x01 ? 7 /* rax, rcx and rdx */ : rm;
	if (opcode == 0x7e)
		return rm;
	return memchr(from_vectors, opcode, sizeof(from_vectors)) ? reg : 0;
}

static uint8_t use_of_flags(const struct encoding *encoding)
{
	uint8_t opcode = encoding->opcode;

	/* Comparisons and tests, random numbers, and the operations on bits. */
	switch (encoding->map) {
	case MAP_0F:
		return opcode == 0x2e || opcode == 0x2f || opcode == 0x98 || opcode == 0x99 ||
				       opcode == 0xc7
			       ? SETS_FLAGS
			       : 0;
	case MAP_0F38:
		if (opcode == 0xf6 && !encoding->is_vex)
			return READS_FLAGS; /* adcx and adox */
		return opcode == 0x0e || opcode == 0x0f || opcode == 0x17 || opcode == 0xf2 ||
				       opcode == 0xf3
			       ? SETS_FLAGS
			       : 0;
	case MAP_0F3A:
		return opcode >= 0x60 && opcode <= 0x63 ? SETS_FLAGS : 0;
	default:
		return 0;
	}
}

/* Returns the size of what follows the ModRM byte, up to the immediate. */
static size_t describe_memory(const struct encoding *encoding, const uint8_t *modrm,
			      struct shape *shape)
{
	unsigned mode = modrm[0] >> 6;
	bool has_index_byte = (modrm[0] & 7) == 4;
	unsigned base = modrm[has_index_byte] & 7;
	bool is_plain = !encoding->has_segment && !encoding->has_short_address &&
			!(encoding->extensions & 3);

	if (mode == 3)
		return 0;
	if (!mode && base == 5 && !has_index_byte)
		shape->flags = PC_RELATIVE;
	else if (base == 4 && !(encoding->extensions & 1))
		shape->flags = ON_STACK | (is_plain && modrm[1] == 0x24 ? 0 : MAY_FAULT);
	else
		shape->flags =
			is_plain && base == 5 && !has_index_byte ? USES_FRAME_POINTER : MAY_FAULT;
	return has_index_byte + displacement_size(mode, base != 5);
}

bool decode_extension(const uint8_t *bytes, size_t available, struct shape *shape)
{
	uint8_t padded[2 * MAX_INSTRUCTION_SIZE] = { 0 };
	struct encoding encoding = { 0 };

	available = available < MAX_INSTRUCTION_SIZE ? available : MAX_INSTRUCTION_SIZE;
	memcpy(padded, bytes, available);
	if (!read_opcode(padded, &encoding))
		return false;

	const uint8_t *modrm = padded + encoding.modrm_offset;
	bool is_vzero = encoding.map == MAP_0F && encoding.opcode == 0x77;
	bool is_system = !encoding.is_vex && encoding.map == MAP_0F && encoding.opcode == 0x01;
	size_t size = encoding.modrm_offset;

	*shape = (struct shape){ .operation = is_system || encoding.has_short_address ? OP_FIXED
										      : OP_PLAIN };
	if (!is_vzero) {
		shape->operand_offset = (uint8_t)++size;
		shape->writes = written_registers(&encoding, *modrm);
		size += describe_memory(&encoding, modrm, shape) + has_immediate(&encoding);
	}
	shape->flags |= use_of_flags(&encoding);
	shape->size = (uint8_t)size;
	return size <= available;
}
