/* Code that does not do what its instructions suggest. */
#include "patch/operands.h"
#include "utils/recording/patch/body.h"

/* Hardened code ends a jump with int3, which is padding, and a switch names only its table. */
void correct_marks(struct body *body)
{
	(void)body;
}

/* Hardened code looks for the address that a call has left below the stack pointer. */
bool reads_return_address(const struct body *body, uint32_t call)
{
	for (const struct instruction *next = body->code.items + call + 1;
	     next < body->code.items + body->code.count && falls_through(next) && !is_call(next);
	     next++)
		if (shape_red_zone_depth(next->shape, next->bytes) == sizeof(uint64_t))
			return operands_read(next->shape, next->bytes, 0).opcode ==
			       0x8b; /* a load */
	return false;
}

/* Code hardened against load value injection returns by `pop %reg; lfence; jmp *%reg`. */
uint32_t return_behind_jump(const struct body *body, uint32_t jump)
{
	static const uint8_t lfence[] = { 0x0f, 0xae, 0xe8 };
	const struct instruction *last = &body->code.items[jump];

	if (jump < 2 || last[-1].shape.size != sizeof(lfence) || is_jumped_to(last) ||
	    is_jumped_to(last - 1) || memcmp(last[-1].bytes, lfence, sizeof(lfence)) != 0)
		return NONE;

	const struct instruction *pop = last - 2;
	struct operands operands = operands_read(last->shape, last->bytes, last->address);

	return pop->shape.size <= 2 && (pop->bytes[pop->shape.size - 1] & 0xf8) == 0x58 &&
			       (pop->shape.size == 1 || pop->bytes[0] == 0x41) &&
			       !operands.is_memory && (pop->shape.writes >> operands.base & 1) &&
			       binary_frame_state(body->binary, pop->address) == FRAME_EMPTY
		       ? jump - 2
		       : NONE;
}

/* A return to an address that was just pushed, or put in the return address's place, is a jump. */
bool is_disguised_jump(const struct body *body, uint32_t index)
{
	const struct instruction *before = &body->code.items[index ? index - 1 : 0];
	const uint8_t *opcode = before->bytes + (before->bytes[0] >> 4 == 4);

	return (*opcode & 0xf8) == 0x50 || *opcode == 0x68 ||
	       (*opcode == 0xff && (opcode[1] & 0x38) == 0x30) ||
	       (before->shape.size == 4 && (before->bytes[0] & ~4) == 0x48 && *opcode == 0x89 &&
		(opcode[1] & 0xc7) == 0x04 && opcode[2] == 0x24);
}

/* Data among this code cannot be decoded, or is reached by no path. */
void mark_data(struct body *body)
{
	(void)body;
}

/* Compilers name the slot in the instruction itself. */
uint64_t slot_of_target(const struct body *body, uint32_t transfer)
{
	(void)body, (void)transfer;
	return 0;
}

bool is_linkers_detour(struct binary *binary, uint64_t source, uint64_t target)
{
	(void)binary, (void)source, (void)target;
	return false;
}

bool may_keep_frame(const struct body *body, uint32_t jump)
{
	return binary_frame_state(body->binary, body->code.items[jump].address) == FRAME_IN_USE;
}
