/* Tells whether a jump through a register stays in its function or leaves it. */
#include "patch/frames.h"

/* How far before a jump its target is worked out. */
#define LONGEST_DISPATCH 16

/* The instruction that gave the jump its target, or 0. */
static uint32_t source_of_target(const struct body *body, uint32_t jump)
{
	const struct instruction *code = body->code.items;
	unsigned holder = second_register(word_in(code[jump].bytes));

	for (uint32_t i = jump;
	     i-- && jump - i <= LONGEST_DISPATCH && falls_through(&code[i]) && !is_call(&code[i]);)
		if (code[i].shape.writes >> holder & 1)
			return word_in(code[i].bytes);
	return 0;
}

/* gc loads a case from its table into its temporary. The others add two registers. */
bool is_switch(const struct body *body, uint32_t jump)
{
	uint32_t source = source_of_target(body, jump);

	if (body->is_gc)
		return (source & 0xffe00c1f) == (0xf8600800 | REGISTER_GC_TEMPORARY);
	return (source & 0xbf000000) == 0x8b000000;
}

/*
 * A patch is one instruction, so it does no harm wherever a jump lands, and no table needs reading.
 * Any block that nothing falls into may be a case, and so may what follows a call.
 */
static void mark_possible_cases(struct body *body)
{
	for (struct instruction *next = body->code.items + 1;
	     next < body->code.items + body->code.count; next++)
		if (is_call(next - 1) || (!falls_through(next - 1) && !is_padding(next->shape)))
			next->marks |= PINNED | REACHED_INDIRECTLY | IS_CASE;
}

/* A switch adds an entry of its table to the address of one of its cases. */
static bool is_base_of_switch(const struct body *body, uint64_t label)
{
	const struct instruction *code = body->code.items;

	vector_for_each(jump, &body->indirect_jumps)
		for (uint32_t i = *jump - MIN(*jump, LONGEST_DISPATCH); i < *jump; i++)
			if (is_adr(word_in(code[i].bytes)) &&
			    instruction_target(&code[i]) == label && is_switch(body, *jump))
				return true;
	return false;
}

bool has_labels_for_goto(const struct body *body)
{
	if (!body->has_labels)
		return false;
	vector_for_each(instruction, &body->code)
		if ((instruction->marks & IS_LABEL) &&
		    !is_base_of_switch(body, instruction->address))
			return true;
	return false;
}

static enum jump_course course_of(const struct body *body, uint32_t jump)
{
	if (is_switch(body, jump))
		return JUMP_STAYS;

	/* Compilers choose these for a tail call: a landing pad for calls accepts no others. */
	bool is_as_call =
		second_register(word_in(body->code.items[jump].bytes)) / 2 == REGISTER_VENEER / 2;

	switch (frame_at_jump(body, jump)) {
	case JUMP_FRAME_KEPT:
		return body->has_labels ? JUMP_STAYS : JUMP_UNKNOWN;
	case JUMP_FRAME_GIVEN_UP:
		return JUMP_LEAVES;
	case JUMP_FRAME_NONE:
		return body->has_labels ? JUMP_UNKNOWN : JUMP_LEAVES;
	case JUMP_FRAME_UNDESCRIBED:
		return is_as_call && !body->has_labels ? JUMP_LEAVES : JUMP_UNKNOWN;
	default:
		return JUMP_UNKNOWN;
	}
}

enum jump_course follow_indirect_jump(struct body *body, uint32_t jump, struct thunk thunk)
{
	enum jump_course course = course_of(body, jump);

	(void)thunk;
	if (course == JUMP_STAYS && !body->jumps_to_labels) {
		mark_possible_cases(body);
		body->jumps_to_labels = true;
	}
	return course;
}
