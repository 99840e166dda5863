/* The opcode maps of x86-64, as far as an instruction's length depends on them. */
#include "verify/measure.h"

#include <string.h>

#define LONGEST 15

/*
 * What follows each opcode, sixteen to a row:
 *   .  nothing         m  ModRM                 x  invalid           p  a prefix    r  REX
 *   b  a byte          B  ModRM and a byte      w  two bytes         e  three bytes
 *   z  2 or 4 bytes    Z  ModRM and those       v  2, 4 or 8 bytes   a  an address
 *   j  a short jump    J  a near jump           C  a near call
 *   t  ModRM, and for test a byte               T  ModRM, and for test 2 or 4 bytes
 *   2  a second opcode byte    3, 4  a third    V  a vector prefix   X  XOP's prefix, or pop
 */
static const char one_byte_forms[] = "mmmmbzxxmmmmbzx2"
				     "mmmmbzxxmmmmbzxx"
				     "mmmmbzpxmmmmbzpx"
				     "mmmmbzpxmmmmbzpx"
				     "rrrrrrrrrrrrrrrr"
				     "................"
				     "xxVmppppzZbB...."
				     "jjjjjjjjjjjjjjjj"
				     "BZxBmmmmmmmmmmmX"
				     "..........x....."
				     "aaaa....bz......"
				     "bbbbbbbbvvvvvvvv"
				     "BBw.VVBZe.w..bx."
				     "mmmmxxx.mmmmmmmm"
				     "jjjjbbbbCJxj...."
				     "p.pp..tT......mm";

static const char two_byte_forms[] = "mmmmx.....x.xm.B"
				     "mmmmmmmmmmmmmmmm"
				     "mmmmxxxxmmmmmmmm"
				     "......x.3x4xxxxx"
				     "mmmmmmmmmmmmmmmm"
				     "mmmmmmmmmmmmmmmm"
				     "mmmmmmmmmmmmmmmm"
				     "BBBBmmm.mmxxmmmm"
				     "JJJJJJJJJJJJJJJJ"
				     "mmmmmmmmmmmmmmmm"
				     "...mBmmm...mBmmm"
				     "mmmmmmmmmmBmmmmm"
				     "mmBmBBBm........"
				     "mmmmmmmmmmmmmmmm"
				     "mmmmmmmmmmmmmmmm"
				     "mmmmmmmmmmmmmmmm";

struct reading {
	const uint8_t *next;
	bool is_wide, has_short_operand, has_short_address;
};

static char form_in_map(unsigned map, uint8_t opcode)
{
	/* XOP has the maps from 8 on. */
	static const char forms[] = "x?mBxmmxBmZ";

	if (map >= sizeof(forms) - 1)
		return 'x';
	if (map != 1)
		return forms[map];
	return (char)(two_byte_forms[opcode] == 'B' || opcode == 0x77 ? two_byte_forms[opcode]
								      : 'm');
}

static char read_vector_opcode(struct reading *reading, uint8_t prefix)
{
	bool is_short = prefix == 0xc5, is_evex = prefix == 0x62;
	unsigned map_bits = is_evex ? 0x07 : 0x1f, map = is_short ? 1 : *reading->next & map_bits;

	reading->next += is_short ? 1 : 2 + is_evex;
	return form_in_map(map, *reading->next++);
}

static char read_opcode(struct reading *reading)
{
	for (unsigned prefixes = 0; prefixes < LONGEST; prefixes++) {
		uint8_t byte = *reading->next++;
		char form = one_byte_forms[byte];

		if (form == 'r') {
			reading->is_wide = byte & 8;
		} else if (form == 'p') {
			reading->has_short_operand |= byte == 0x66;
			reading->has_short_address |= byte == 0x67;
			reading->is_wide = false;
		} else if (form == '2') {
			form = two_byte_forms[*reading->next++];
			if (form != '3' && form != '4')
				return form;
			reading->next++;
			return form == '3' ? 'm' : 'B';
		} else if (form == 'V' || (form == 'X' && (*reading->next & 0x1f) >= 8)) {
			return read_vector_opcode(reading, byte);
		} else {
			return form;
		}
	}
	return 'x';
}

static inline void read_number(struct reading *reading, size_t size, enum mention mention,
			       struct measured *measured)
{
	int32_t word = 0;

	if (size >= 4 && measured->mention != MENTIONS_NEARBY) {
		memcpy(&word, reading->next, sizeof(word));
		measured->number = (uint64_t)(int64_t)word;
		measured->mention = mention;
		if (size == 8)
			memcpy(&measured->number, reading->next, 8);
	}
	reading->next += size;
}

static inline void read_operand(struct reading *reading, struct measured *measured)
{
	uint8_t modrm = *reading->next++;
	unsigned mode = modrm >> 6, base = modrm & 7;

	if (mode == 3)
		return;
	if (base == 4)
		base = *reading->next++ & 7;
	if (mode == 1)
		reading->next++;
	else if (mode == 2 || base == 5)
		read_number(reading, 4, (modrm & 0xc7) == 5 ? MENTIONS_NEARBY : MENTIONS_NUMBER,
			    measured);
}

static inline bool read_operands(struct reading *reading, char form, struct measured *measured)
{
	const uint8_t *opcode = reading->next - 1;
	size_t word = reading->has_short_operand && !reading->is_wide ? 2 : 4;
	bool is_test = !(opcode[1] & 0x30);

	switch (form) {
	case 'm':
	case 'X':
		measured->is_indirect_jump = opcode[0] == 0xff && (opcode[1] & 0x38) == 0x20;
		read_operand(reading, measured);
		break;
	case 'B':
	case 't':
		read_operand(reading, measured);
		reading->next += form == 'B' || is_test;
		break;
	case 'Z':
	case 'T':
		read_operand(reading, measured);
		read_number(reading, form == 'Z' || is_test ? word : 0,
			    opcode[0] == 0xc7 && opcode[1] == 0xf8 ? MENTIONS_JUMP /* xbegin */
								   : MENTIONS_NUMBER,
			    measured);
		break;
	case 'j':
		measured->mention = MENTIONS_JUMP;
		measured->number = (*reading->next++ ^ 0x80ULL) - 0x80;
		break;
	case 'J':
	case 'C':
		read_number(reading, 4, form == 'C' ? MENTIONS_CALL : MENTIONS_JUMP, measured);
		break;
	case 'z':
	case 'v':
		read_number(reading, form == 'v' && reading->is_wide ? 8 : word, MENTIONS_NUMBER,
			    measured);
		break;
	case 'a':
		read_number(reading, reading->has_short_address ? 4 : 8, MENTIONS_NUMBER, measured);
		break;
	default:
		reading->next += (form == 'b') + 2 * (form == 'w') + 3 * (form == 'e');
	}
	return form != 'x';
}

struct measured measure_instruction(const uint8_t *bytes, size_t available)
{
	uint8_t padded[3 * LONGEST];
	struct measured measured = { 0 };

	if (available < sizeof(padded)) {
		memset(padded, 0, sizeof(padded));
		bytes = memcpy(padded, bytes, available);
	}

	struct reading reading = { .next = bytes };
	char form = read_opcode(&reading);
	bool is_valid = read_operands(&reading, form, &measured);
	size_t size = (size_t)(reading.next - bytes);

	if (!is_valid || size > LONGEST || size > available)
		return (struct measured){ 0 };
	measured.size = (uint8_t)size;
	return measured;
}
