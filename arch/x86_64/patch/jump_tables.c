/*
 * Finds where a function's indirect jumps may lead. Every address that the function names is tried
 * as a table of each kind. A target too many only keeps one more instruction in its place.
 */
#include "patch/body.h"

/* Label differences are tried against this many labels. */
#define MAX_LABELS 4

static bool is_own_code(const struct body *body, uint64_t address)
{
	if (body_covers(body, address))
		return body_index_at(body, address) != NONE;

	/* A case that only a table leads to may be in a cold part that no jump has named. */
	const struct code_function *function = binary_function_at(body->binary, address);
	const char *name = body->parts.items[0].function->symbol;

	return function && (function->flags & CODE_COLD_PART) &&
	       strncmp(function->symbol, name, strlen(name)) == 0 &&
	       function->symbol[strlen(name)] == '.';
}

static void read_pointer_table(const struct body *body, uint64_t table, address_list *targets)
{
	uint64_t target = 0;

	for (; binary_pointer(body->binary, table, &target) && is_own_code(body, target);
	     table += 8)
		vector_push(targets, target);
}

static void read_offset_table(const struct body *body, uint64_t table, uint64_t base,
			      address_list *targets)
{
	size_t available = 0;
	const uint8_t *entries = binary_bytes(body->binary, table, &available);
	const struct code_function *function = body->parts.items[0].function;

	for (size_t at = 0; entries && at + sizeof(int32_t) <= available; at += sizeof(int32_t)) {
		int32_t offset = 0;

		memcpy(&offset, entries + at, sizeof(offset));

		uint64_t target = base + (uint64_t)(int64_t)offset;

		if (is_own_code(body, target))
			vector_push(targets, target);
		else if (target != function->address + function->size) /* an unreachable case */
			break;
	}
}

/* An address relative to rip, or, where code is not relocated, in the last four bytes. */
static uint64_t address_named_by(const struct body *body, const struct instruction *instruction)
{
	uint32_t absolute = 0;

	if (instruction->shape.flags & RIP_RELATIVE)
		return instruction_target(instruction);
	if (instruction->shape.size > 4 && !(instruction->shape.flags & HAS_TARGET) &&
	    !binary_info(body->binary)->position_independent)
		memcpy(&absolute, instruction->bytes + instruction->shape.size - 4,
		       sizeof(absolute));
	return absolute;
}

void find_indirect_targets(const struct body *body, address_list *targets)
{
	uint64_t labels[MAX_LABELS];
	size_t label_count = 0;

	vector_for_each(instruction, &body->code) {
		uint64_t address = address_named_by(body, instruction);

		if (address == body->code.items[0].address || body_index_at(body, address) == NONE)
			continue;
		vector_push(targets, address);
		if (label_count < MAX_LABELS)
			labels[label_count++] = address;
	}
	vector_for_each(instruction, &body->code) {
		uint64_t table = address_named_by(body, instruction);

		if (!table || body_covers(body, table))
			continue;
		read_pointer_table(body, table, targets);
		if (!body->is_gc)
			read_offset_table(body, table, table, targets);
		for (size_t i = 0; i < label_count; i++)
			read_offset_table(body, table, labels[i], targets);
	}
}

/* In a function without a frame, a switch and a tail call differ only in what feeds the jump. */
bool looks_like_switch(const struct body *body, uint32_t jump)
{
	for (uint32_t i = jump; i + 3 > jump && i != NONE; i--) {
		const struct instruction *instruction = &body->code.items[i];
		const uint8_t *bytes = instruction->bytes;
		bool adds_registers = instruction->shape.size == 3 && (bytes[0] & 0xf8) == 0x48 &&
				      (bytes[1] == 0x01 || bytes[1] == 0x03) && bytes[2] >= 0xc0;

		if (adds_registers || (instruction->shape.flags & INDEXES_WORDS))
			return true;
	}
	return false;
}

/* True if the straight-line code before the jump had a frame, and gave it up. */
bool follows_epilogue(const struct body *body, uint32_t jump)
{
	const struct instruction *code = body->code.items;

	for (uint32_t i = jump; i > 0 && falls_through(&code[i - 1]) && code[i - 1].target == NONE;
	     i--)
		if (binary_frame_state(body->binary, code[i - 1].address) == FRAME_IN_USE)
			return !is_call(&code[i - 1]);
	return false;
}

/* Data below the stack pointer is live across a jump within the function, and a probe would destroy
 * it. */
bool uses_red_zone(const struct body *body)
{
	vector_for_each(instruction, &body->code) {
		/* The ModRM byte says how long the displacement after the index byte is. */
		const uint8_t *modrm = instruction->bytes + instruction->shape.operand_offset - 1;

		if ((instruction->shape.flags & ON_STACK) && *modrm >= 0x40 &&
		    modrm[*modrm < 0x80 ? 2 : 5] >= 0x80)
			return true;
	}
	return false;
}
