/* Tells what moving an instruction needs, and which addresses several of them make together. */
#include "machine/decode.h"

/* What Go's assembler wrote for UNDEF before it took zeros. */
#define OLDER_UNDEFINED 0xbea71700

struct decoder *decoder_get(struct error *error)
{
	static struct decoder decoder;

	(void)error;
	return &decoder;
}

/* With or without a signature to check. */
static enum operation operation_through_register(uint32_t word)
{
	switch (field(word, 21, 3)) {
	case 0:
		return OP_INDIRECT_JUMP;
	case 1:
		return OP_INDIRECT_CALL;
	case 2:
		return OP_RETURN;
	default:
		return OP_STOP;
	}
}

/* Those that work only beside their neighbours: exclusives, the steps of a copy, and movprfx. */
static bool needs_neighbour(uint32_t word)
{
	return (word & 0x3f800000) == 0x08000000 || (word & 0x3b200c00) == 0x19000400 ||
	       (word & 0xfffffc00) == 0x0420bc00 || (word & 0xff3ee000) == 0x04102000;
}

static enum operation operation_of(uint32_t word)
{
	if (is_long_branch(word))
		return word >> 31 ? OP_CALL : OP_JUMP;
	if (is_conditional_branch(word) || is_bit_branch(word))
		return OP_BRANCH;
	if (is_register_branch(word))
		return operation_through_register(word);
	if (word == CODE_NOP)
		return OP_NOP;
	if (!word)
		return OP_BREAKPOINT;
	/* udf, brk and hlt; and cb, the branches that compare, which nothing here moves */
	if (!(word >> 16) || word == OLDER_UNDEFINED ||
	    (word >> 24 == 0xd4 && field(word, 21, 3)) || (word & 0x7e000000) == 0x74000000)
		return OP_STOP;
	/* A literal for a vector register or a prefetch leaves no register to hold its address. */
	if (word >> 24 == 0xd4 || is_landing_pad(word) || needs_neighbour(word) ||
	    (is_literal_load(word) && (!registers_written(word) || word >> 30 == 3)))
		return OP_FIXED;
	return OP_PLAIN;
}

struct shape shape_of(uint32_t word)
{
	struct shape shape = { INSTRUCTION_SIZE, operation_of(word), 0, registers_written(word) };

	if (shape.operation == OP_JUMP || shape.operation == OP_CALL ||
	    shape.operation == OP_BRANCH)
		shape.flags = HAS_TARGET;
	else if (is_adr(word))
		shape.flags = PC_RELATIVE | ONLY_ADDRESS;
	else if (is_literal_load(word))
		shape.flags = PC_RELATIVE;
	else if (((word & 0x0a000000) == 0x08000000 && second_register(word) != REGISTER_STACK) ||
		 is_scalable(word))
		shape.flags = MAY_FAULT;
	return shape;
}

/*
 * A page in a register that calls spare may serve the whole function, past an epilogue in its
 * middle that seems to overwrite it. So it is kept, but doubted.
 */
static void forget(struct address_tracker *tracker, struct shape shape)
{
	uint32_t lost = shape.writes;

	if (shape.operation == OP_CALL || shape.operation == OP_INDIRECT_CALL)
		lost |= CALLER_SAVED;
	if (shape.operation == OP_JUMP || shape.operation == OP_INDIRECT_JUMP ||
	    shape.operation == OP_RETURN) {
		tracker->wholes = 0;
		tracker->doubted = UINT32_MAX;
	}
	tracker->wholes &= ~lost;
	tracker->pages &= ~(lost & CALLER_SAVED);
	tracker->doubted |= lost;
}

struct named_address track_address(struct address_tracker *tracker, struct shape shape,
				   const uint8_t *bytes, uint64_t address)
{
	uint32_t word = word_in(bytes), to = 1U << first_register(word) & shape.writes;
	uint32_t from = 1U << second_register(word),
		 sure = tracker->wholes | (tracker->pages & ~tracker->doubted);
	uint64_t base = tracker->values[second_register(word)];
	struct named_address named = { 0 };

	if (adds_number(word) && (tracker->pages & from))
		named.address = base + field(word, 10, 12);
	else if ((shape.flags & MAY_FAULT) && (sure & from))
		named = (struct named_address){
			base + (uint64_t)(access_of(word).count ? access_of(word).offset : 0), true
		};
	forget(tracker, shape);
	if (is_adrp(word) || is_adr(word) || (named.address && !named.is_read)) {
		tracker->values[first_register(word)] =
			named.address ? named.address : relative_target(word, address);
		tracker->pages = is_adrp(word) ? tracker->pages | to : tracker->pages & ~to;
		tracker->wholes |= is_adrp(word) || (named.address && !(sure & from)) ? 0 : to;
		tracker->doubted &= ~to;
	}
	return named;
}
