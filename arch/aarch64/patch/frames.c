/*
 * LLVM before 15 describes only the prologue in its unwind data, so a frame seems to last to the
 * function's last byte. The way that leads to a jump tells whether it does.
 */
#include "patch/frames.h"

#define LONGEST_WAY 256

/* What can run just before an instruction. A call is the last choice: it may never return. */
static uint32_t step_back(const struct instruction *code, uint32_t index)
{
	bool is_fallen_into = falls_through(&code[index - 1]);
	uint32_t earliest = NONE;

	if (is_fallen_into && !is_call(&code[index - 1]) && !is_padding(code[index - 1].shape))
		return index - 1;
	for (uint32_t i = code[index].first_source; i != NONE; i = code[i].next_source)
		earliest = MIN(earliest, i);
	return is_fallen_into && earliest >= index ? index - 1 : earliest;
}

/* Whether the frame is gone if the stack pointer rises by so much, from this instruction on. */
static bool ends_frame(const struct body *body, const struct instruction *instruction, int64_t rise)
{
	struct access load = access_of(word_in(instruction->bytes));
	struct frame_base base;

	if (!rise || !binary_frame_base(body->binary, instruction->address, &base))
		return false;
	if (base.holder == REGISTER_STACK)
		return rise == base.offset;
	/* The frame pointer points to where its own earlier value is kept. */
	return base.holder == REGISTER_FRAME && load.base == REGISTER_STACK &&
	       load.registers[0] == REGISTER_FRAME &&
	       (instruction->shape.writes >> REGISTER_FRAME & 1) &&
	       rise == base.offset + load.offset;
}

/* Doubtful if the way starts where only an indirect jump leads. */
static enum jump_frame follow_way_back(const struct body *body, uint32_t index)
{
	const struct instruction *code = body->code.items;
	int64_t rise = 0;

	for (int steps = 0; index; steps++) {
		index = step_back(code, index);
		if (index == NONE)
			return rise ? JUMP_FRAME_KEPT : JUMP_FRAME_DOUBTFUL;

		int64_t change = 0;

		if (steps == LONGEST_WAY || is_call(&code[index]) ||
		    (moves_stack(word_in(code[index].bytes), &change) && change <= 0))
			return JUMP_FRAME_KEPT;
		rise += change;
		if (ends_frame(body, &code[index], rise))
			return JUMP_FRAME_GIVEN_UP;
	}
	return rise ? JUMP_FRAME_KEPT : JUMP_FRAME_NONE;
}

/* A case has the frame of its switch, if they all agree. */
static enum jump_frame frame_of_cases(const struct body *body)
{
	bool has_framed = body->has_landing_pads, has_frameless = false;

	vector_for_each(jump, &body->indirect_jumps) {
		if (!is_switch(body, *jump))
			continue;
		if (binary_frame_state(body->binary, body->code.items[*jump].address) ==
			    FRAME_EMPTY ||
		    follow_way_back(body, *jump) == JUMP_FRAME_NONE)
			has_frameless = true;
		else
			has_framed = true;
	}
	if (!has_frameless)
		return JUMP_FRAME_KEPT;
	return has_framed ? JUMP_FRAME_DOUBTFUL : JUMP_FRAME_NONE;
}

enum jump_frame frame_at_jump(const struct body *body, uint32_t jump)
{
	switch (binary_frame_state(body->binary, body->code.items[jump].address)) {
	case FRAME_UNKNOWN:
		return JUMP_FRAME_UNDESCRIBED;
	case FRAME_EMPTY:
		return follows_epilogue(body, jump) ? JUMP_FRAME_GIVEN_UP : JUMP_FRAME_NONE;
	default:
		break;
	}

	enum jump_frame frame = body->is_gc ? JUMP_FRAME_KEPT : follow_way_back(body, jump);

	return frame == JUMP_FRAME_DOUBTFUL ? frame_of_cases(body) : frame;
}

bool may_keep_frame(const struct body *body, uint32_t jump)
{
	if (binary_frame_state(body->binary, body->code.items[jump].address) != FRAME_IN_USE)
		return false;

	enum jump_frame frame = frame_at_jump(body, jump);

	return frame == JUMP_FRAME_KEPT || frame == JUMP_FRAME_DOUBTFUL;
}

bool moves_callers_stack(const struct body *body)
{
	int64_t rise = 0, change = 0;

	vector_for_each(next, &body->code) {
		uint32_t word = word_in(next->bytes);

		if (next->shape.operation == OP_BRANCH ||
		    (next != body->code.items && is_jumped_to(next)))
			return false;
		if (moves_stack(word, &change) && !change)
			return !rise && second_register(word) == REGISTER_FRAME;
		rise += change;
		if (rise > 0 || !falls_through(next))
			return rise > 0 || (rise && next->shape.operation == OP_RETURN);
	}
	return false;
}
