/* Decides whether an instruction can move, and finds an island where trampolines lie far away. */
#include "patch/windows.h"

#include "utils/base/sorted.h"

uint32_t copies_end(const struct body *body, uint32_t start)
{
	const struct instruction *code = body->code.items;
	uint32_t end = start + 1;

	while (body->is_gc && end < body->code.count &&
	       (code[end - 1].shape.writes >> REGISTER_GC_TEMPORARY & 1) &&
	       code[end].shape.operation == OP_PLAIN)
		end++;
	return end;
}

/* Zeros may also be part of a constant, or where a call that never returns would return to. */
static bool ends_in_padding(const uint8_t *code, uint64_t size)
{
	static const uint8_t zeros[ISLAND_SIZE];
	const uint64_t place = size - ISLAND_SIZE, longest_constant = 16;

	if (memcmp(code + place, zeros, ISLAND_SIZE) != 0)
		return false;

	enum operation last = shape_of(word_in(code + place - INSTRUCTION_SIZE)).operation;

	for (uint64_t at = 0; at < place; at += INSTRUCTION_SIZE)
		if (is_literal_load(word_in(code + at)) &&
		    relative_target(word_in(code + at), at) + longest_constant > place)
			return false;
	return last == OP_JUMP || last == OP_RETURN || last == OP_INDIRECT_JUMP || last == OP_STOP;
}

/* gc pads each function to 16 bytes. */
static void find_spare_places(struct windows *windows)
{
	struct binary *binary = windows->body->binary;
	size_t count = 0, available = 0;
	const struct code_function *functions = binary_functions(binary, &count);

	for (const struct code_function *function = functions; function < functions + count;
	     function++) {
		const uint8_t *code = binary_bytes(binary, function->address, &available);

		if (function->size > ISLAND_SIZE && function->size <= available &&
		    !(function->flags & CODE_FIPS) && ends_in_padding(code, function->size))
			vector_push(&windows->spare,
				    function->address + function->size - ISLAND_SIZE);
	}
	windows->knows_spare = true;
}

static size_t spare_below(const struct windows *windows, uint64_t address)
{
	return lower_bound(&address, windows->spare.items, windows->spare.count, sizeof(address),
			   compare_first_words);
}

/* The highest within reach, since those are the quickest to take off the list. */
static bool take_island(struct windows *windows, uint32_t owner)
{
	uint64_t address = windows->body->code.items[owner].address, limit = address + PATCH_REACH;

	if (!windows->knows_spare)
		find_spare_places(windows);
	if (windows->islands.count)
		limit = MIN(limit, vector_last(&windows->islands)->address);

	size_t below = spare_below(windows, limit);

	if (!below || windows->spare.items[below - 1] + PATCH_REACH < address)
		return false;
	vector_push(&windows->islands, (struct island){ windows->spare.items[below - 1], owner });
	return true;
}

void windows_commit(struct windows *windows)
{
	vector_for_each(island, &windows->islands)
		vector_remove(&windows->spare, spare_below(windows, island->address));
}

/* The ways there and back each overwrite x16 or x17, which no call expects to keep. */
static bool can_spare_veneer_registers(const struct body *body, uint32_t index)
{
	const struct instruction *instruction = &body->code.items[index];
	const uint32_t both = 3U << REGISTER_VENEER;
	uint32_t written = 0;

	for (uint32_t i = index, end = copies_end(body, index); i < end; i++)
		written |= body->code.items[i].shape.writes;
	if ((written & both) == both)
		return false;
	if (index == body->entry ||
	    (index && is_call(instruction - 1) && !is_jumped_to(instruction)))
		return true;
	if (instruction->shape.operation == OP_JUMP)
		return instruction->target == NONE || instruction->target == body->entry;
	return instruction->shape.operation == OP_CALL ||
	       instruction->shape.operation == OP_RETURN ||
	       (instruction->shape.operation == OP_INDIRECT_CALL &&
		second_register(word_in(instruction->bytes)) != ISLAND_REGISTER);
}

static bool can_move(const struct windows *windows, const struct instruction *instruction)
{
	uint32_t word = word_in(instruction->bytes);

	/* The link register is set before a moved call is made. */
	if (instruction->shape.operation == OP_INDIRECT_CALL &&
	    (second_register(word) == REGISTER_LINK || first_register(word) == REGISTER_LINK))
		return false;
	/* An exception thrown from the fault would not find its handler. */
	if (may_fault(windows->body, instruction) && !windows->fixes_faults &&
	    windows->body->has_landing_pads)
		return false;
	return !(instruction->marks & IMMOVABLE);
}

bool windows_cover(struct windows *windows, uint32_t instruction)
{
	const struct body *body = windows->body;

	if (windows->start_of.items[instruction] != NONE)
		return true;
	if (!can_move(windows, &body->code.items[instruction]) ||
	    (windows->is_far &&
	     !(can_spare_veneer_registers(body, instruction) && take_island(windows, instruction))))
		return false;
	windows_assign(windows, instruction, instruction);
	return true;
}
