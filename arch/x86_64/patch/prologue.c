/*
 * Finds where a call truly begins. Go checks its stack first; when the stack must grow, gc starts
 * the function again, and gccgo runs the rest of it on another segment.
 */
#include "utils/recording/patch/body.h"

static bool has_bytes(const struct instruction *instruction, const uint8_t *bytes, size_t size)
{
	return instruction->shape.size == size && memcmp(instruction->bytes, bytes, size) == 0;
}

/* Code that follows the older convention, or calls such code, must load g for itself. */
static bool reads_thread_storage(const struct body *body)
{
	const uint8_t prefix = 0x64;

	vector_for_each(instruction, &body->code)
		if (instruction->bytes[0] == prefix)
			return true;
	return false;
}

/* A comparison with the limit at fs:0x70, or the stc that gold puts in its place. */
static bool checks_split_stack(const struct instruction *instruction)
{
	static const uint8_t limit[] = { 0x25, 0x70, 0, 0, 0 };
	const uint8_t *bytes = instruction->bytes;

	return bytes[0] == 0xf9 ||
	       (instruction->shape.size == 9 && bytes[0] == 0x64 && bytes[2] == 0x3b &&
		memcmp(bytes + 4, limit, sizeof(limit)) == 0);
}

/* The path is `call __morestack; ret`, and the function goes on just past that ret. */
static bool mark_split_growth(struct body *body, uint32_t start)
{
	uint32_t call = call_from(body, start);
	struct instruction *code = body->code.items;

	if (call == NONE || call + 2 >= body->code.count ||
	    code[call + 1].shape.operation != OP_RETURN)
		return false;
	code[call].marks |= IMMOVABLE;
	code[call + 1].marks |= IMMOVABLE | IN_PROLOGUE;
	code[call + 2].marks |= PINNED;
	for (uint32_t i = call + 2; i < body->code.count && i != body->entry; i++) {
		code[i].marks |= IN_PROLOGUE;
		if (!falls_through(&code[i]))
			break;
	}
	return true;
}

static enum patch_verdict find_split_entry(struct body *body, uint32_t check)
{
	uint32_t branch = check + 1;
	struct instruction *code = body->code.items;

	while (branch < body->code.count && code[branch].shape.operation == OP_NOP)
		branch++;
	if (branch + 1 >= body->code.count || code[branch].shape.operation != OP_BRANCH ||
	    code[branch].target == NONE)
		return code[check].shape.size == 1 ? PATCH_OK : PATCH_UNKNOWN_CHECK;

	/* jae skips the growth; jb leads to it. */
	bool skips_growth = code[branch].bytes[code[branch].shape.operand_offset - 1] & 1;

	code[branch].marks |= IN_PROLOGUE;
	body->entry = skips_growth ? code[branch].target : branch + 1;
	return mark_split_growth(body, skips_growth ? branch + 1 : code[branch].target)
		       ? PATCH_OK
		       : PATCH_UNKNOWN_CHECK;
}

enum patch_verdict find_entry(struct body *body)
{
	static const uint8_t endbr64[] = { 0xf3, 0x0f, 0x1e, 0xfa };

	body->entry = body->code.count > 1 && has_bytes(body->code.items, endbr64, sizeof(endbr64));
	if (body->is_gc) {
		find_gc_entry(body);
		body->keeps_g = !reads_thread_storage(body);
		return PATCH_OK;
	}
	/* endbr64, the call to __fentry__ and the lea for a large frame may come first. */
	for (uint32_t i = 0; i < MIN(body->code.count, 4); i++)
		if (checks_split_stack(&body->code.items[i]))
			return find_split_entry(body, i);
	return PATCH_OK;
}
