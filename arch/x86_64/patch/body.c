/* Decodes a function and works out how control flows through it. */
#include "patch/body.h"

/* Padding is taken only up to this boundary, beyond which a nameless function could start. */
#define FUNCTION_ALIGNMENT 16

static const char *const profiler_entries[] = { "mcount", "_mcount", "__fentry__" };

void body_free(struct body *body)
{
	decoder_free(body->decoder);
	map_free(&body->foreign_targets);
	vector_free(&body->code);
	vector_free(&body->parts);
	vector_free(&body->transfers);
	vector_free(&body->addresses);
}

static const struct body_part *part_at(const struct body *body, uint64_t address)
{
	vector_for_each(part, &body->parts)
		if (address - part->function->address < part->function->size)
			return part;
	return NULL;
}

bool body_covers(const struct body *body, uint64_t address)
{
	return part_at(body, address);
}

uint32_t body_index_at(const struct body *body, uint64_t address)
{
	const struct body_part *part = part_at(body, address);

	if (!part)
		return NONE;
	for (uint32_t low = part->first, high = part->end; low < high;) {
		uint32_t middle = low + (high - low) / 2;

		if (body->code.items[middle].address == address)
			return middle;
		if (body->code.items[middle].address < address)
			low = middle + 1;
		else
			high = middle;
	}
	return NONE;
}

static bool is_padding(struct shape shape)
{
	return shape.operation == OP_NOP || shape.operation == OP_BREAKPOINT;
}

static bool add_part(struct body *body, const struct code_function *function)
{
	size_t available = 0;
	const uint8_t *bytes = binary_bytes(body->binary, function->address, &available);
	size_t padded = ALIGN_UP(function->address + function->size, FUNCTION_ALIGNMENT) -
			function->address;
	uint32_t first = (uint32_t)body->code.count;

	if (!bytes || !function->size || available < function->size)
		return false;
	available = MIN(available, padded);
	for (size_t offset = 0; offset < available;) {
		struct instruction instruction = { .address = function->address + offset,
						   .bytes = bytes + offset,
						   .marks = offset ? 0 : PINNED,
						   .target = NONE,
						   .first_source = NONE };
		bool is_decoded = decode_shape(body->decoder, instruction.bytes, available - offset,
					       &instruction.shape);

		if (offset >= function->size &&
		    (!is_decoded || !is_padding(instruction.shape) ||
		     binary_function_at(body->binary, instruction.address)))
			break;
		if (!is_decoded)
			return false;
		vector_push(&body->code, instruction);
		offset += instruction.shape.size;
	}
	vector_push(&body->parts,
		    (struct body_part){ function, first, (uint32_t)body->code.count });
	return true;
}

static bool is_jump(const struct instruction *instruction)
{
	return (instruction->shape.flags & HAS_TARGET) && instruction->shape.operation != OP_CALL;
}

/* In a stripped file, a jump out of a frame that is in use gives a cold part away. */
static const struct code_function *cold_part_at(const struct body *body, uint64_t address,
						const struct instruction *jump)
{
	const struct code_function *function =
		body_covers(body, address) ? NULL : binary_function_at(body->binary, address);

	if (!function || (function->flags & CODE_COLD_PART))
		return function;
	return jump && (function->flags & CODE_UNNAMED) &&
			       binary_frame_state(body->binary, jump->address) == FRAME_IN_USE
		       ? function
		       : NULL;
}

/* Leaves the targets of indirect jumps in body->addresses. */
static bool add_parts(struct body *body, const struct code_function *function)
{
	bool jumps_indirectly = false;

	if (!add_part(body, function))
		return false;
	for (size_t i = 0; i < body->code.count;) {
		for (; i < body->code.count; i++) {
			const struct instruction *instruction = &body->code.items[i];
			const struct code_function *part =
				is_jump(instruction)
					? cold_part_at(body, instruction_target(instruction),
						       instruction)
					: NULL;

			jumps_indirectly |= instruction->shape.operation == OP_INDIRECT_JUMP;
			if (part && !add_part(body, part))
				return false;
		}
		body->addresses.count = 0;
		if (jumps_indirectly)
			find_indirect_targets(body, &body->addresses);
		vector_for_each(address, &body->addresses) {
			const struct code_function *part = cold_part_at(body, *address, NULL);

			if (part && !add_part(body, part))
				return false;
		}
	}
	return true;
}

static void pin(struct body *body, uint64_t address)
{
	uint32_t index = body_index_at(body, address);

	if (index != NONE)
		body->code.items[index].marks |= PINNED | REACHED_INDIRECTLY;
}

struct transfer body_describe_transfer(const struct body *body, uint32_t index)
{
	const struct instruction *instruction = &body->code.items[index];
	struct transfer transfer = { .instruction = index, .address = instruction->address };

	if (!(instruction->shape.flags & (HAS_TARGET | RIP_RELATIVE)))
		return transfer;

	uint64_t target = instruction_target(instruction);

	if (!body->is_gc)
		transfer.import = binary_import_at(body->binary, target);
	if (!transfer.import && (instruction->shape.flags & HAS_TARGET))
		transfer.callee = binary_function_at(body->binary, target);
	if (transfer.callee && transfer.callee->address != target)
		transfer.callee = NULL;
	return transfer;
}

static void add_transfer(struct body *body, uint32_t index, enum transfer_kind kind)
{
	struct transfer transfer = body_describe_transfer(body, index);
	struct instruction *instruction = &body->code.items[index];
	const char *name = transfer.callee ? transfer.callee->symbol : transfer.import;

	transfer.kind = kind;
	if (kind == TRANSFER_TAIL_JUMP)
		instruction->marks |= IS_TAIL_JUMP;
	if (kind == TRANSFER_CALL && name && body->repeats_deferreturn &&
	    strcmp(name, "runtime.deferreturn") == 0) {
		instruction->marks |= IMMOVABLE;
	} else if (kind == TRANSFER_CALL && name && !body->is_gc) {
		for (size_t i = 0; i < COUNT_OF(profiler_entries); i++)
			if (strcmp(name, profiler_entries[i]) == 0)
				instruction->marks |= PROFILES;
		if ((instruction->marks & PROFILES) ||
		    strcmp(name, "__cyg_profile_func_enter") == 0)
			body->is_instrumented = true;
	}
	if (!(instruction->marks & (PROFILES | IMMOVABLE)))
		vector_push(&body->transfers, transfer);
}

static bool link_branches(struct body *body)
{
	for (uint32_t i = 0; i < body->code.count; i++) {
		struct instruction *branch = &body->code.items[i];

		if (!is_jump(branch) || !body_covers(body, instruction_target(branch)))
			continue;
		branch->target = body_index_at(body, instruction_target(branch));
		if (branch->target == NONE)
			return false;
		branch->next_source = body->code.items[branch->target].first_source;
		body->code.items[branch->target].first_source = i;
	}
	return true;
}

static enum patch_verdict classify_jump(struct body *body, uint32_t index, bool has_table)
{
	struct instruction *jump = &body->code.items[index];
	bool is_indirect = jump->shape.operation == OP_INDIRECT_JUMP;

	/* Past a stack check, a jump back to the start is a new call. */
	if (!is_indirect && jump->target != NONE &&
	    (jump->target != 0 || body->entry <= 1 || (jump->marks & IN_PROLOGUE) || body->is_gc))
		return PATCH_OK;

	enum frame_state frame = binary_frame_state(body->binary, jump->address);

	/* Where no frame was just left, a jump through a register may as well stay in the function.
	 */
	if (is_indirect && !(jump->shape.flags & RIP_RELATIVE) &&
	    !(frame == FRAME_EMPTY && follows_epilogue(body, index))) {
		if (has_table && (frame != FRAME_EMPTY || looks_like_switch(body, index)))
			return PATCH_OK;
		if (has_table || frame != FRAME_EMPTY || uses_red_zone(body))
			return PATCH_UNKNOWN_JUMP;
	}
	if (frame == FRAME_IN_USE || jump->shape.operation == OP_FIXED)
		body->knows_exits = false;
	else
		add_transfer(body, index, TRANSFER_TAIL_JUMP);
	return PATCH_OK;
}

static enum patch_verdict classify(struct body *body, uint32_t index, bool has_table)
{
	static const uint8_t sets_frame_pointer[] = { 0x48, 0x89, 0xe5 };
	struct instruction *instruction = &body->code.items[index];
	enum operation operation = instruction->shape.operation;

	if (operation == OP_FIXED || operation == OP_STOP ||
	    (operation == OP_INDIRECT_CALL && may_fault(body, instruction)))
		instruction->marks |= IMMOVABLE;
	if (instruction->shape.size == sizeof(sets_frame_pointer) &&
	    memcmp(instruction->bytes, sets_frame_pointer, sizeof(sets_frame_pointer)) == 0)
		body->has_frame_pointer = true;
	if (body->foreign_targets.count && map_get(&body->foreign_targets, instruction->address))
		pin(body, instruction->address);

	if (is_jump(instruction) || operation == OP_INDIRECT_JUMP)
		return classify_jump(body, index, has_table);
	if (operation == OP_CALL || operation == OP_INDIRECT_CALL)
		add_transfer(body, index, TRANSFER_CALL);
	else if (operation == OP_RETURN && !(instruction->marks & IN_PROLOGUE))
		add_transfer(body, index, TRANSFER_RETURN);
	else if (!body->is_gc && (instruction->shape.flags & RIP_RELATIVE))
		pin(body, instruction_target(instruction)); /* a label whose address is taken */
	return PATCH_OK;
}

static void mark_reachability(struct body *body, const struct body_part *part)
{
	bool may_fall_off = false;

	for (uint32_t i = part->first; i < part->end; i++) {
		struct instruction *instruction = &body->code.items[i];
		bool is_first = i == part->first;

		/* In a running program a thread may be about to return from mcount, too. */
		if (!is_first && (is_call(instruction - 1) ||
				  (body->is_running && (instruction[-1].marks & PROFILES))))
			instruction->marks |= PINNED;
		if (!is_first && !falls_through(instruction - 1) &&
		    instruction->first_source == NONE && !(instruction->marks & PINNED))
			instruction->marks |= is_padding(instruction->shape) ? DEAD : PINNED;
		if (instruction->shape.operation == OP_BREAKPOINT && !(instruction->marks & DEAD))
			instruction->marks |= IMMOVABLE;
		/* A compiler ends a function with a call only if that never returns. */
		if (!is_padding(instruction->shape))
			may_fall_off = falls_through(instruction) && !is_call(instruction);
	}
	if (may_fall_off && !body->is_instrumented && !body->is_gc)
		body->knows_exits = false;
}

enum patch_verdict body_load(struct body *body, const struct code_function *function)
{
	body->code.count = body->parts.count = body->transfers.count = 0;
	body->is_instrumented = body->has_frame_pointer = false;
	body->knows_exits = true;
	if (!add_parts(body, function) || !link_branches(body)) {
		/* Whether it was built to be traced must still be known, so that its loss is said.
		 */
		for (uint32_t i = 0; i < body->code.count; i++)
			if (is_call(&body->code.items[i]))
				add_transfer(body, i, TRANSFER_CALL);
		return PATCH_UNDECODABLE;
	}

	size_t table_targets = body->addresses.count;

	vector_for_each(part, &body->parts)
		binary_landing_sites(body->binary, part->function, &body->addresses);
	body->has_landing_pads = body->addresses.count > table_targets;
	vector_for_each(address, &body->addresses)
		pin(body, *address);

	enum patch_verdict verdict = find_entry(body);

	/* To the end even after a refusal, so that the calls to the profiler are all known. */
	for (uint32_t i = 0; i < body->code.count; i++) {
		enum patch_verdict of_instruction = classify(body, i, table_targets > 0);

		verdict = verdict == PATCH_OK ? of_instruction : verdict;
	}
	vector_for_each(part, &body->parts)
		mark_reachability(body, part);
	return verdict;
}

void body_scan_module(struct body *body)
{
	size_t count = 0;
	const struct code_function *functions = binary_functions(body->binary, &count);

	for (const struct code_function *function = functions; function < functions + count;
	     function++) {
		body->code.count = body->parts.count = 0;
		if (function->flags & CODE_COLD_PART)
			continue;
		/* What was decoded before a failure is still worth knowing. */
		add_part(body, function);
		vector_for_each(jump, &body->code)
			if (is_jump(jump) &&
			    instruction_target(jump) - function->address >= function->size)
				map_put(&body->foreign_targets, instruction_target(jump), 1);
	}
}
