/* Reads from gc's code which registers hold its arguments. */
#include "utils/recording/abi/go_entry.h"

#include "machine/decode.h"
#include "utils/recording/abi/conventions.h"

#define LONGEST_STACK_CHECK 6 /* instructions */

enum {
	PREFIX_SHORT = 0x66,
	PREFIX_DOUBLE = 0xf2,
	PREFIX_SINGLE = 0xf3,
	REX_WIDE = 8,
	REX_REGISTER = 4,
	REX_INDEX = 2,
	REX_BASE = 1,
	ESCAPE = 0x0f,
	STORE_BYTE = 0x88,
	STORE = 0x89,
	STORE_FLOAT = 0x0f11,
	NO_REGISTER = 16,
};

struct instruction {
	struct shape shape;
	uint64_t target;
	uint8_t prefix, rex;
	uint16_t opcode; /* 0 where its encoding is not one of the plain ones */
	bool is_memory;
	uint8_t reg, rm, index; /* `rm` is the base of a memory operand */
	int32_t displacement;
};

static void decode_operands(const uint8_t *modrm, const uint8_t *end, struct instruction *found)
{
	unsigned mode = *modrm >> 6, rm = *modrm & 7;
	const uint8_t *next = modrm + 1;

	found->is_memory = mode != 3;
	found->reg = (*modrm >> 3 & 7) | (found->rex & REX_REGISTER ? 8 : 0);
	if (found->is_memory && rm == REGISTER_RSP && next < end) {
		unsigned index = (*next >> 3 & 7) | (found->rex & REX_INDEX ? 8 : 0);

		found->index = index == REGISTER_RSP ? NO_REGISTER : index;
		rm = *next++ & 7;
	}
	if (mode || rm != REGISTER_RBP)
		found->rm = rm | (found->rex & REX_BASE ? 8 : 0);
	if (mode == 1 && next < end)
		found->displacement = *next - (*next & 0x80 ? 0x100 : 0);
	else if (mode == 2 && end - next >= 4)
		memcpy(&found->displacement, next, 4);
}

static bool decode_at(struct machine_code code, uint64_t at, struct instruction *found)
{
	struct error unused;
	struct decoder *decoder = decoder_get(&unused);

	*found =
		(struct instruction){ .reg = NO_REGISTER, .rm = NO_REGISTER, .index = NO_REGISTER };
	if (!decoder || at >= code.size ||
	    !decode_shape(decoder, code.bytes + at, code.size - at, &found->shape))
		return false;

	const uint8_t *start = code.bytes + at, *next = start, *end = start + found->shape.size;

	if (found->shape.flags & HAS_TARGET) {
		found->target = shape_target(found->shape, start, at);
		return true;
	}
	if (end - next > 1 &&
	    (*next == PREFIX_SHORT || *next == PREFIX_DOUBLE || *next == PREFIX_SINGLE))
		found->prefix = *next++;
	if (end - next > 1 && *next >> 4 == 4)
		found->rex = *next++;
	found->opcode = *next++;
	if (found->opcode == ESCAPE && next < end)
		found->opcode = ESCAPE << 8 | *next++;
	if (next < end && next + 1 == start + found->shape.operand_offset)
		decode_operands(next, end, found);
	else if (found->shape.operand_offset)
		found->opcode = 0;
	return true;
}

static bool as_spill(const struct instruction *store, struct spill *spill)
{
	*spill = (struct spill){ general_offset(store->reg),
				 store->displacement - FIRST_STACK_ARGUMENT, 0 };
	if (!store->is_memory || store->rm != REGISTER_RSP || store->index != NO_REGISTER ||
	    store->displacement < FIRST_STACK_ARGUMENT)
		return false;
	if (store->opcode == STORE_BYTE) {
		spill->size = 1;
	} else if (store->opcode == STORE) {
		spill->size = store->rex & REX_WIDE ? 8 : store->prefix == PREFIX_SHORT ? 2 : 4;
	} else if (store->opcode == STORE_FLOAT && store->prefix >= PREFIX_DOUBLE) {
		spill->from = vector_offset(store->reg);
		spill->size = store->prefix == PREFIX_DOUBLE ? 8 : 4;
	}
	return spill->size;
}

bool go_read_spills(struct machine_code function, struct spills *spills)
{
	struct instruction next = { 0 };
	uint64_t at = 0;

	spills->count = 0;
	for (int i = 0; next.shape.operation != OP_BRANCH; i++, at += next.shape.size)
		if (i == LONGEST_STACK_CHECK || !decode_at(function, at, &next))
			return false;
	for (at = next.target; decode_at(function, at, &next); at += next.shape.size) {
		if (next.shape.operation == OP_CALL) {
			spills->callee = function.address + next.target;
			return true;
		}
		if (next.shape.operation != OP_NOP &&
		    (spills->count == COUNT_OF(spills->items) ||
		     !as_spill(&next, &spills->items[spills->count++])))
			break;
	}
	return false;
}

/* Without a prefix, bytes 4 to 7 are the second bytes of other registers. */
static uint32_t bit_of(const struct instruction *instruction, unsigned number, bool is_byte)
{
	return is_byte && !instruction->rex && number >= REGISTER_RSP ? 0 : 1U << number;
}

/* Only what is sure: the compiler also names registers whose contents do not matter. */
static uint32_t registers_read(const struct instruction *in)
{
	unsigned opcode = in->opcode;
	bool is_byte = opcode >> 8 ? opcode == 0x0fb6 || opcode == 0x0fbe : !(opcode & 1);
	uint32_t reg = bit_of(in, in->reg, is_byte);
	uint32_t rm = in->is_memory ? 1U << in->rm | 1U << in->index : bit_of(in, in->rm, is_byte);

	if (opcode < 0x40 && (opcode & 7) < 4) /* arithmetic; with itself it may give a constant */
		return !in->is_memory && in->reg == in->rm ? 0 : reg | rm;
	if (opcode < 0x40 && (opcode & 7) < 6) /* the same on the accumulator and a number */
		return 1U << REGISTER_RAX;
	switch (opcode) {
	case STORE_BYTE:
	case STORE:
		return reg | (in->is_memory ? rm : 0);
	case 0x84: /* test; on memory it is a nil check */
	case 0x85:
		return in->is_memory ? rm : reg | rm;
	case 0x0faf: /* imul */
		return reg | rm;
	case 0x63: /* the loads, which may extend */
	case 0x8a:
	case 0x8b:
	case 0x0fb6:
	case 0x0fb7:
	case 0x0fbe:
	case 0x0fbf:
	case 0x69: /* imul by a number */
	case 0x6b:
	case 0x80: /* the groups that have one operand and perhaps a number */
	case 0x81:
	case 0x83:
	case 0xc1:
	case 0xd1:
	case 0xf7:
	case 0xff:
		return rm;
	default:
		return in->is_memory && in->shape.operation != OP_NOP ? rm : 0;
	}
}

struct entry_step go_read_step(struct machine_code function, uint64_t at)
{
	struct instruction next;

	if (!decode_at(function, at, &next))
		return (struct entry_step){ 0 };

	enum operation operation = next.shape.operation;
	struct entry_step step = { .next = operation == OP_JUMP ? next.target
								: at + next.shape.size,
				   .branch = operation == OP_BRANCH ? next.target : 0 };

	if (operation == OP_JUMP || operation == OP_BRANCH || operation == OP_NOP)
		return step;
	if (operation != OP_PLAIN || (!next.opcode && next.reg == NO_REGISTER))
		return (struct entry_step){ 0 };
	step.reads = registers_read(&next) & ~(1U << NO_REGISTER);
	step.writes = next.shape.writes;
	/* Capstone does not know every write of the rarer instructions. */
	if (next.opcode >> 8)
		step.writes |= 1U << next.reg | 1U << next.rm;
	return step;
}
