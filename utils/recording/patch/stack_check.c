/* Finds the check with which a gc function opens. After growing its stack, it starts again. */
#include "utils/program/go/runtime_names.h"
#include "utils/recording/patch/body.h"

/* No compiler's check, or path to grow the stack, is longer. gc's spills all its arguments. */
#define MAX_CHECK_LENGTH 10
#define MAX_GROWTH_LENGTH 64

uint32_t call_from(const struct body *body, uint32_t index)
{
	for (uint32_t i = index; i < body->code.count && i - index < MAX_GROWTH_LENGTH; i++) {
		enum operation operation = body->code.items[i].shape.operation;

		if (operation == OP_CALL || operation == OP_INDIRECT_CALL)
			return i;
		if (operation != OP_PLAIN && operation != OP_NOP)
			break;
	}
	return NONE;
}

void find_gc_entry(struct body *body)
{
	for (uint32_t i = 0; i < MIN(body->code.count - 1, MAX_CHECK_LENGTH); i++) {
		struct instruction *branch = &body->code.items[i];
		uint32_t call = branch->shape.operation == OP_BRANCH
					? call_from(body, branch->target)
					: NONE;
		const struct code_function *callee =
			call == NONE ? NULL : body_describe_transfer(body, call).callee;

		if (callee && starts_with(callee->symbol, GO_GROWS_STACK)) {
			body->code.items[branch->target].marks |= IN_PROLOGUE;
			body->code.items[call].marks |= IMMOVABLE;
			body->entry = i + 1;
		}
	}
	for (uint32_t i = 0; i < body->entry; i++)
		body->code.items[i].marks |= IN_PROLOGUE;
}
