/* Writes each probe, and the routine that it calls. */
#include "patch/routine.h"

#define ROUTINE_ALIGNMENT 64

void put_end_of_native_frame(struct buffer *code)
{
	put_pair(code, DO_POP_PAIR, SITE, REGISTER_LINK, REGISTER_STACK, NATIVE_FRAME);
}

static void put_spills(struct buffer *code, bool loads, bool with_source, int32_t offset)
{
	for (unsigned number = THREAD; number < SOURCE; number += 2, offset += 16)
		put_pair(code, loads ? DO_LOAD_PAIR : DO_STORE_PAIR, number, number + 1,
			 REGISTER_STACK, offset);
	if (with_source)
		put_access(code, loads ? DO_LOAD : DO_STORE, SOURCE, REGISTER_STACK, offset);
}

static void put_native_spills(const struct routine *routine, bool loads)
{
	if (!routine->is_gc)
		put_spills(routine->code, loads,
			   routine->probe.values && routine->probe.values->follows, NATIVE_SPILLS);
}

/* Leaves zero in FIRST if the gate is closed. */
static void put_gate_test(struct routine *routine)
{
	const struct agent_settings *settings = routine->settings;
	struct buffer *code = routine->code;

	if (routine->is_gc) {
		put_access(code, DO_LOAD32, SECOND, REGISTER_G,
			   settings->go.g_gate + (int64_t)offsetof(struct gate, mark));
		put_constant(code, FIRST, settings->gates.mark + GATE_CLOSED);
	} else {
		if (routine->all->options->runtime == RUNTIME_C)
			put_thread_load(routine, DO_LOAD32, SECOND, settings->thread_id_offset);
		else
			put_thread_load(routine, DO_LOAD, SECOND, settings->go.g_place);
		put_constant(code, FIRST, CLOSED_SLOT_FACTOR);
		put_arithmetic(code, DO_MULTIPLY32, FIRST, FIRST, SECOND, 0);
		put_extract(code, FIRST, FIRST, 32 - CLOSED_SLOT_BITS, CLOSED_SLOT_BITS);
		LOAD_ADDRESS(routine, THREAD, closed);
		/* Only this thread or goroutine puts its own id there, so the load needs no order.
		 */
		put_indexed(code, DO_LOAD, FIRST, THREAD, FIRST, true);
	}
	put_arithmetic(code, DO_XOR, FIRST, FIRST, SECOND, 0);
}

static void put_return(const struct routine *routine, bool leaves_function)
{
	if (leaves_function && !routine->is_gc)
		put_end_of_native_frame(routine->code);
	put(routine->code, CODE_RETURN);
}

static void put_way_to_agent(const struct routine *routine, const struct routine_request *request)
{
	struct buffer *code = routine->code;
	bool must_come_back = request->returns && !routine->is_gc;

	if (request->site_bits) {
		put_constant(code, FIRST, request->site_bits);
		put_arithmetic(code, DO_OR, SITE, SITE, FIRST, 0);
	}
	put_native_spills(routine, true);
	if (request->returns && routine->is_gc)
		put_move(code, GC_LINK, REGISTER_LINK);
	put_branch(code, must_come_back ? CODE_CALL : CODE_JUMP, request->agent_call);
	if (must_come_back)
		put_return(routine, true);
}

uint32_t put_routine(struct routines *routines, const struct routine_request *request)
{
	struct buffer *code = routines->code;
	struct routine routine = { .all = routines,
				   .code = code,
				   .settings = routines->options->settings,
				   .probe = request->probe,
				   .is_gc = is_in_gc(routines, request->probe) };
	struct detour detour = { 0 };
	struct label is_closed = { 0 };

	/* A literal is reached only within a megabyte, so each routine has its own. */
	put_alignment(code, ROUTINE_ALIGNMENT);
	routine.addresses = code->size;
	buffer_add(code, &routines->addresses, sizeof(routines->addresses));
	put_alignment(code, ROUTINE_ALIGNMENT);

	uint32_t start = (uint32_t)code->size;

	put_native_spills(&routine, false);
	if (is_gated(routines, request->probe)) {
		put_gate_test(&routine);
		put_branch_ahead(code, if_zero(FIRST), &is_closed);
	}
	if (request->has_fast_path)
		put_fast_path(&routine, &detour);
	else
		put_branch_ahead(code, CODE_JUMP, &detour.needs_agent);
	put_label(code, is_closed);
	put_native_spills(&routine, true);
	put_return(&routine, request->returns);
	if (request->has_fast_path)
		put_way_off_fast_path(&routine, &detour);
	put_label(code, detour.needs_agent);
	put_way_to_agent(&routine, request);
	return start;
}

/* gc takes signals on another stack, and leaves much room below a function that has checked its
 * own. */
static void put_gc_spills(struct buffer *code, bool loads)
{
	put_pair(code, loads ? DO_LOAD_PAIR : DO_STORE_PAIR, SITE, GC_LINK, REGISTER_STACK,
		 -GC_SPILL_DEPTH);
	put_spills(code, loads, true, 16 - GC_SPILL_DEPTH);
}

/* Returns the offset of its branch to the routine. */
uint32_t put_probe(const struct routines *routines, struct probe probe, struct routine_use routine,
		   bool keeps_all)
{
	struct buffer *code = routines->code;
	bool is_gc = is_in_gc(routines, probe);

	if (is_gc && keeps_all)
		put_gc_spills(code, false);
	if (!is_gc)
		put_pair(code, DO_PUSH_PAIR, SITE, REGISTER_LINK, REGISTER_STACK, -NATIVE_FRAME);
	else if (!routine.returns)
		put_move(code, GC_LINK, REGISTER_LINK);
	put_constant(code, SITE, probe.word);

	uint32_t branch = (uint32_t)code->size;

	put_branch(code, routine.returns ? CODE_JUMP : CODE_CALL, routine.offset);
	if (!is_gc)
		put_end_of_native_frame(code);
	else if (!routine.returns)
		put_move(code, REGISTER_LINK, GC_LINK);
	if (is_gc && keeps_all)
		put_gc_spills(code, true);
	return branch;
}
