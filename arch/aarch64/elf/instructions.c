/* Takes apart the families of instructions that compilers use for addresses and arguments. */
#include "machine/instructions.h"

#include "utils/base/compiler.h"

#define BIT_OF(number) (1U << (number) & ~(1U << REGISTER_STACK))

enum family {
	FAMILY_IMMEDIATE,
	FAMILY_REGISTERS,
	FAMILY_MEMORY,
	FAMILY_VECTOR,
	FAMILY_CONTROL,
	FAMILY_OTHER,
};

static enum family family_of(uint32_t word)
{
	uint32_t group = field(word, 25, 4);

	if (group >> 1 == 4)
		return FAMILY_IMMEDIATE;
	if (group >> 1 == 5)
		return FAMILY_CONTROL;
	if ((group & 5) == 4)
		return FAMILY_MEMORY;
	if ((group & 5) == 5)
		return group & 2 ? FAMILY_VECTOR : FAMILY_REGISTERS;
	return FAMILY_OTHER;
}

static bool has_bit(uint32_t word, unsigned bit)
{
	return word >> bit & 1;
}

static bool is_single_access(uint32_t word)
{
	return (word & 0x3a000000) == 0x38000000;
}

static bool is_pair_access(uint32_t word)
{
	return (word & 0x3a000000) == 0x28000000;
}

static bool moves_vector(uint32_t word)
{
	return has_bit(word, 26);
}

static bool is_atomic_operation(uint32_t word)
{
	return (word & 0x3b200c00) == 0x38200000;
}

static bool is_load(uint32_t word)
{
	return has_bit(word, 22) ||
	       (is_single_access(word) && !moves_vector(word) && has_bit(word, 23));
}

static bool changes_base(uint32_t word)
{
	return is_pair_access(word) ? has_bit(word, 23) : !has_bit(word, 24) && has_bit(word, 10);
}

static uint8_t size_in_pair(uint32_t word)
{
	return 4 << (moves_vector(word) ? word >> 30 : word >> 31);
}

struct access access_of(uint32_t word)
{
	struct access access = { .base = second_register(word),
				 .registers = { first_register(word), field(word, 10, 5) },
				 .is_load = is_load(word),
				 .is_vector = moves_vector(word) };
	uint32_t scale = word >> 30;

	if (is_pair_access(word) && !changes_base(word)) {
		access.count = 2;
		access.size = size_in_pair(word);
		access.offset = (int32_t)signed_field(word, 15, 7) * access.size;
	} else if (is_single_access(word) && (has_bit(word, 24) || !(word & 0x200c00))) {
		access.count = 1;
		access.size = access.is_vector && has_bit(word, 23) ? 16 : 1 << scale;
		access.offset = has_bit(word, 24) ? (int32_t)field(word, 10, 12) * access.size
						  : (int32_t)signed_field(word, 12, 9);
	}
	return access;
}

/* A run of ones, rotated within an element, which is repeated. */
static uint64_t logical_number(uint32_t word)
{
	uint32_t size_bits = field(word, 22, 1) << 6 | (~field(word, 10, 6) & 63);
	unsigned size = size_bits ? 1U << (31 - __builtin_clz(size_bits)) : 1;
	unsigned ones = field(word, 10, 6) % size + 1, rotation = field(word, 16, 6) % size;
	uint64_t number = UINT64_MAX >> (64 - ones);

	for (; size < 64; size *= 2)
		number |= number << size;
	return number >> rotation | number << (64 - rotation) % 64;
}

bool sets_constant(uint32_t word, uint64_t *number)
{
	uint64_t shifted = (uint64_t)field(word, 5, 16) << 16 * field(word, 21, 2);

	if ((word & 0x3f800000) == 0x12800000) /* movz, or movn */
		*number = has_bit(word, 30) ? shifted : ~shifted;
	else if ((word & 0x7f8003e0) == 0x320003e0) /* orr with the zero register */
		*number = logical_number(word);
	else if ((word & 0x7fffffe0) == 0x2a1f03e0) /* mov from it */
		*number = 0;
	else
		return false;
	*number &= has_bit(word, 31) ? UINT64_MAX : UINT32_MAX;
	return true;
}

/* Those whose destination 31 is the stack pointer, and not the zero register. */
static bool may_compute_stack(uint32_t word)
{
	return (word & 0x3f800000) == 0x11000000 || /* add or sub of a number */
	       (word & 0x3fe00000) == 0x0b200000 || /* of an extended register */
	       ((word & 0x1f800000) == 0x12000000 && field(word, 29, 2) != 3) || /* and, orr, eor */
	       (word & 0xffa0f800) == 0x04205000;				 /* addvl, addpl */
}

bool moves_stack(uint32_t word, int64_t *rise)
{
	bool is_on_stack = second_register(word) == REGISTER_STACK;

	*rise = 0;
	if (is_pair_access(word) || is_single_access(word)) {
		if (!is_on_stack || !changes_base(word))
			return false;
		*rise = is_pair_access(word) ? signed_field(word, 15, 7) * size_in_pair(word)
					     : signed_field(word, 12, 9);
		return true;
	}
	if (first_register(word) != REGISTER_STACK || !may_compute_stack(word))
		return false;
	if (is_on_stack && (word & 0xbf800000) == 0x91000000)
		*rise = (has_bit(word, 30) ? -1 : 1) *
			(int64_t)(field(word, 10, 12) << 12 * field(word, 22, 1));
	return true;
}

static uint32_t read_by_access(uint32_t word)
{
	uint32_t read = is_literal_load(word) ? 0 : BIT_OF(second_register(word));

	if (!is_single_access(word) && !is_pair_access(word))
		return read;
	if ((word & 0x3b200c00) == 0x38200800) /* with an index */
		read |= BIT_OF(field(word, 16, 5));
	if (is_load(word) || moves_vector(word) || is_atomic_operation(word))
		return read;
	return read | BIT_OF(first_register(word)) |
	       (is_pair_access(word) ? BIT_OF(field(word, 10, 5)) : 0);
}

static bool compares_conditionally(uint32_t word)
{
	return field(word, 21, 8) == 0xd2;
}

static uint32_t read_by_arithmetic(uint32_t word)
{
	bool has_one_source =
		field(word, 21, 10) == 0x2d6 || (compares_conditionally(word) && has_bit(word, 11));

	return BIT_OF(second_register(word)) | (has_one_source ? 0 : BIT_OF(field(word, 16, 5))) |
	       (field(word, 24, 5) == 0x1b ? BIT_OF(field(word, 10, 5)) : 0);
}

uint32_t registers_read(uint32_t word)
{
	switch (family_of(word)) {
	case FAMILY_IMMEDIATE: /* all but adr, adrp and the moves */
		return field(word, 24, 5) == 0x10 || field(word, 23, 6) == 0x25
			       ? 0
			       : BIT_OF(second_register(word));
	case FAMILY_REGISTERS:
		return read_by_arithmetic(word);
	case FAMILY_MEMORY:
		return read_by_access(word);
	case FAMILY_CONTROL: /* cbz, tbz and their opposites */
		return field(word, 26, 5) == 0x0d ? BIT_OF(first_register(word)) : 0;
	default:
		return 0;
	}
}

static uint32_t written_by_access(uint32_t word)
{
	uint32_t loaded = BIT_OF(first_register(word)), base = BIT_OF(second_register(word));

	if (is_literal_load(word))
		return moves_vector(word) ? 0 : loaded;
	if (!is_single_access(word) && !is_pair_access(word))
		return loaded | base | BIT_OF(field(word, 10, 5)) | BIT_OF(field(word, 16, 5));
	if (is_pair_access(word))
		loaded |= BIT_OF(field(word, 10, 5));
	if (moves_vector(word) || !(is_load(word) || is_atomic_operation(word)))
		loaded = 0;
	return loaded | (changes_base(word) ? base : 0);
}

/* A conversion between a float and an integer, either way; or umov and smov. */
static bool may_leave_vectors(uint32_t word)
{
	return (word & 0x5f20fc00) == 0x1e200000 || (word & 0x5f200000) == 0x1e000000 ||
	       (word & 0xbfe0ec00) == 0x0e002c00;
}

uint32_t registers_written(uint32_t word)
{
	uint32_t first = BIT_OF(first_register(word));

	switch (family_of(word)) {
	case FAMILY_MEMORY:
		return written_by_access(word);
	case FAMILY_VECTOR:
		return may_leave_vectors(word) ? first : 0;
	case FAMILY_CONTROL:
		return word >> 20 == 0xd53 ? first : 0; /* mrs */
	case FAMILY_REGISTERS:
		return compares_conditionally(word) ? 0 : first;
	default:
		return first;
	}
}
