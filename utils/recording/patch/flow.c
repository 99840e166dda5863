/* Works out how control enters, leaves and flows through a decoded function. */
#include "utils/program/go/runtime_names.h"
#include "utils/recording/patch/body.h"

static const char *const profiler_entries[] = { "mcount", "_mcount", "__fentry__" };

static void pin(struct body *body, uint64_t address, uint32_t marks)
{
	uint32_t index = body_index_at(body, address);

	/* The address of the function itself is no label. */
	if (index == NONE || !index)
		return;
	body->code.items[index].marks |= PINNED | REACHED_INDIRECTLY | marks;
	body->has_labels |= marks == IS_LABEL && body_covers(body, address);
}

static void pin_members(struct body *body, const struct bitmap *set, uint32_t marks)
{
	vector_for_each(part, &body->parts) {
		const struct instruction *last = &body->code.items[part->end - 1];
		uint64_t end = last->address + last->shape.size;

		for (uint64_t address = part->function->address;
		     (address = bitmap_next(set, address, end)) < end; address++)
			pin(body, address, marks);
	}
}

static void pin_ways_in(struct body *body)
{
	body->addresses.count = 0;
	vector_for_each(part, &body->parts)
		binary_landing_sites(body->binary, part->function, &body->addresses);
	body->has_landing_pads = body->addresses.count;
	vector_for_each(address, &body->addresses)
		pin(body, *address, IS_CASE);
	if (body->map) {
		pin_members(body, &body->map->reached, IS_CASE);
		pin_members(body, &body->map->called, IS_CASE);
		pin_members(body, &body->map->labels, IS_LABEL);
	} else if (!body->is_gc) {
		vector_for_each(instruction, &body->code)
			if (instruction->shape.flags & PC_RELATIVE)
				pin(body, instruction_target(instruction), IS_LABEL);
	}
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
	    strcmp(name, GO_RUNS_DEFERRED) == 0) {
		instruction->marks |= IMMOVABLE;
	} else if (kind == TRANSFER_CALL && name && !body->is_gc) {
		for (size_t i = 0; i < COUNT_OF(profiler_entries); i++)
			if (strcmp(name, profiler_entries[i]) == 0)
				instruction->marks |= PROFILES;
		if ((instruction->marks & PROFILES) ||
		    strcmp(name, "__cyg_profile_func_enter") == 0)
			body->is_instrumented = true;
		if ((instruction->marks & PROFILES) && reads_return_address(body, index))
			instruction->marks ^= PROFILES | IMMOVABLE;
	}
	if (!(instruction->marks & (PROFILES | IMMOVABLE)))
		vector_push(&body->transfers, transfer);
}

void find_calls(struct body *body)
{
	for (uint32_t i = 0; i < body->code.count; i++)
		if (is_call(&body->code.items[i]))
			add_transfer(body, i, TRANSFER_CALL);
}

bool follows_epilogue(const struct body *body, uint32_t jump)
{
	const struct instruction *code = body->code.items;

	for (uint32_t i = jump; i > 0 && falls_through(&code[i - 1]) && code[i - 1].target == NONE;
	     i--)
		if (binary_frame_state(body->binary, code[i - 1].address) == FRAME_IN_USE)
			return !is_call(&code[i - 1]);
	return false;
}

static void add_way_out(struct body *body, uint32_t index, enum transfer_kind kind)
{
	if (body->code.items[index].shape.operation == OP_FIXED || may_keep_frame(body, index))
		body->knows_exits = false;
	else
		add_transfer(body, index, kind);
}

static enum patch_verdict classify_indirect_jump(struct body *body, uint32_t index,
						 struct thunk thunk)
{
	enum jump_course course = follow_indirect_jump(body, index, thunk);
	const struct instruction *jump = &body->code.items[index];

	/* The probe of a tail call would overwrite an operand in the red zone. */
	if (course == JUMP_LEAVES && shape_red_zone_depth(jump->shape, jump->bytes))
		return PATCH_OWN_CONVENTION;
	if (course == JUMP_LEAVES)
		add_way_out(body, index, TRANSFER_TAIL_JUMP);
	return course == JUMP_UNKNOWN ? PATCH_UNKNOWN_JUMP : PATCH_OK;
}

static enum patch_verdict classify_jump(struct body *body, uint32_t index)
{
	const struct instruction *jump = &body->code.items[index];

	/* Past a stack check, a jump back to the start is a new call. */
	if (jump->target != NONE &&
	    (jump->target != 0 || body->entry <= 1 || (jump->marks & IN_PROLOGUE) || body->is_gc))
		return PATCH_OK;

	struct thunk thunk = thunk_at(body->binary, instruction_target(jump));

	if (thunk.kind == THUNK_JUMP)
		return classify_indirect_jump(body, index, thunk);
	if (thunk.kind == THUNK_RETURN && is_disguised_jump(body, index))
		return PATCH_UNKNOWN_JUMP;
	add_way_out(body, index, thunk.kind == THUNK_RETURN ? TRANSFER_RETURN : TRANSFER_TAIL_JUMP);
	return PATCH_OK;
}

/* A call of the function's own middle is a retpoline, or a subroutine in assembly. */
static enum patch_verdict classify_call(struct body *body, uint32_t index)
{
	struct instruction *call = &body->code.items[index];
	uint64_t target = call->shape.operation == OP_CALL ? instruction_target(call) : 0;

	if (call->shape.operation == OP_INDIRECT_CALL && may_fault(body, call))
		call->marks |= IMMOVABLE;
	add_transfer(body, index, TRANSFER_CALL);
	if (target == body->code.items[0].address || !body_covers(body, target))
		return PATCH_OK;
	pin(body, target, IS_CASE);
	return PATCH_CALLS_ITS_MIDDLE;
}

static enum patch_verdict classify(struct body *body, uint32_t index)
{
	struct instruction *instruction = &body->code.items[index];

	switch (instruction->shape.operation) {
	case OP_FIXED:
	case OP_STOP:
		instruction->marks |= IMMOVABLE;
		return is_jump(instruction) ? classify_jump(body, index) : PATCH_OK;
	case OP_JUMP:
	case OP_BRANCH:
		return classify_jump(body, index);
	case OP_INDIRECT_JUMP:
		if (return_behind_jump(body, index) == NONE)
			return classify_indirect_jump(body, index, (struct thunk){ THUNK_NONE, 0 });
		add_transfer(body, return_behind_jump(body, index), TRANSFER_RETURN);
		return PATCH_OK;
	case OP_CALL:
	case OP_INDIRECT_CALL:
		return classify_call(body, index);
	case OP_RETURN:
		if (!(instruction->marks & IN_PROLOGUE))
			add_transfer(body, index, TRANSFER_RETURN);
		return is_disguised_jump(body, index) ? PATCH_UNKNOWN_JUMP : PATCH_OK;
	default:
		return PATCH_OK;
	}
}

/* Marks the instruction that follows one which is not plain. */
static void mark_next(const struct body *body, struct instruction *next)
{
	/* In a running program a thread may be about to return from mcount, too. */
	if (is_call(next - 1) || (body->is_running && (next[-1].marks & PROFILES)))
		next->marks |= PINNED;
	if (!falls_through(next - 1) && next->first_source == NONE && !(next->marks & PINNED))
		next->marks |= is_padding(next->shape) ? DEAD : PINNED;
}

static void mark_padding(struct body *body, const struct body_part *part)
{
	struct instruction *first = body->code.items + part->first;
	struct instruction *last = body->code.items + part->end - 1;

	for (struct instruction *instruction = first; instruction <= last; instruction++) {
		if (instruction->shape.operation == OP_PLAIN)
			continue;
		if (instruction->shape.operation == OP_BREAKPOINT && !(instruction->marks & DEAD))
			instruction->marks |= IMMOVABLE;
		if (instruction < last)
			mark_next(body, instruction + 1);
	}
	if (body->is_instrumented || body->is_gc)
		return;
	while (last > first && is_padding(last->shape))
		last--;
	/* A compiler ends a function with a call only if that never returns. */
	if (!is_padding(last->shape) && falls_through(last) && !is_call(last))
		body->knows_exits = false;
}

static void visit_from(struct body *body, uint32_t first)
{
	struct instruction *code = body->code.items;

	body->pending.count = 0;
	vector_push(&body->pending, first);
	while (body->pending.count) {
		for (uint32_t i = body->pending.items[--body->pending.count];
		     i < body->code.count && !(code[i].marks & VISITED); i++) {
			code[i].marks |= VISITED;
			if (code[i].target != NONE)
				vector_push(&body->pending, code[i].target);
			if (!falls_through(&code[i]) && code[i].shape.operation != OP_BREAKPOINT)
				break;
		}
	}
}

/* What no known path reaches may be data among the code, and so must keep its bytes. */
static void protect_unreached(struct body *body)
{
	bool is_gccgo = binary_info(body->binary)->runtime == RUNTIME_GCCGO;
	uint32_t roots = IS_CASE | IN_PROLOGUE | (body->jumps_to_labels || is_gccgo ? IS_LABEL : 0);
	bool is_in_data = false;

	for (uint32_t i = 0; i < body->code.count; i++)
		if (!i || (body->code.items[i].marks & roots))
			visit_from(body, i);
	vector_for_each(instruction, &body->code) {
		is_in_data = !(instruction->marks & VISITED) &&
			     (is_in_data || !(instruction->marks & DEAD));
		if (is_in_data)
			instruction->marks |= IMMOVABLE;
	}
}

/* A trampoline would get the file's bytes, without what the loader puts there. */
static void protect_relocated(struct body *body)
{
	vector_for_each(instruction, &body->code)
		if (bitmap_any(&body->map->relocated, instruction->address,
			       instruction->address + instruction->shape.size))
			instruction->marks = (instruction->marks | IMMOVABLE) & ~(uint32_t)PROFILES;
}

enum patch_verdict follow_flow(struct body *body)
{
	pin_ways_in(body);
	if (!body->is_gc)
		correct_marks(body);

	const struct instruction *code = body->code.items;
	enum patch_verdict verdict = find_entry(body);

	/* To the end even after a refusal, so that the calls to the profiler are all known. */
	for (uint32_t i = 0, count = (uint32_t)body->code.count; i < count; i++) {
		if (code[i].shape.operation == OP_PLAIN)
			continue;

		enum patch_verdict of_instruction = classify(body, i);

		verdict = verdict == PATCH_OK ? of_instruction : verdict;
	}
	if (body->map && body->map->relocated.size)
		protect_relocated(body);
	vector_for_each(part, &body->parts)
		mark_padding(body, part);
	if (body->map)
		protect_unreached(body);
	return verdict;
}
