/*
 * The code that stores a record without the agent. It compares by xor and subtraction, so that the
 * flags need no saving. The thread's state is its own, and a signal's handler sees its stores in
 * the order of the code, so only publishing needs a barrier.
 */
#include "patch/routine.h"

#define CODE_READ_COUNTER 0xd53be040
#define CODE_RELEASE32 0x889ffc00 /* stlr */

#define THREAD_FIELD(field) THREAD, offsetof(struct agent_thread, field)

_Static_assert(offsetof(struct agent_thread, next) == offsetof(struct agent_thread, goid) + 8,
	       "they are loaded as a pair");

void put_thread_load(struct routine *routine, enum transfer_form form, unsigned to, int32_t offset)
{
	put(routine->code, CODE_READ_THREAD_POINTER | FIRST);
	put_access(routine->code, form, to, FIRST, offset);
}

/* Leaves the thread busy, and the call's address in WORD. */
static void put_start(struct routine *routine, struct label *is_not_ours)
{
	const struct agent_settings *settings = routine->settings;
	struct buffer *code = routine->code;

	if (routine->is_gc) {
		put_access(code, DO_LOAD, FIRST, REGISTER_G, settings->go.g_m);
		put_access(code, DO_LOAD32, THREAD_ID, FIRST, settings->go.m_thread_id);
	} else {
		put_thread_load(routine, DO_LOAD32, THREAD_ID, settings->thread_id_offset);
	}
	LOAD_ADDRESS(routine, FIRST, threads);
	put_extract(code, THREAD, THREAD_ID, 0, __builtin_ctz(THREAD_BUCKETS));
	put_arithmetic(code, DO_ADD, THREAD, FIRST, THREAD,
		       __builtin_ctz(sizeof(struct agent_thread)));
	put_access(code, DO_LOAD, FIRST, THREAD_FIELD(pass));
	put_arithmetic(code, DO_XOR, FIRST, FIRST, THREAD_ID, 0);
	put_branch_ahead(code, if_not_zero(FIRST), is_not_ours);
	put_add(code, WORD, REGISTER_STACK, call_offset(routine->is_gc));
	put_access(code, DO_STORE, WORD, THREAD_FIELD(pass));
}

/* Leaves the goroutine's id in SECOND, unless it is C, and loads RECORD. */
static void put_check_of_task(struct routine *routine, struct label *is_unusual)
{
	const struct agent_go_layout *go = &routine->settings->go;
	struct buffer *code = routine->code;
	enum runtime runtime = routine->all->options->runtime;
	struct label has_no_g = { 0 };

	if (runtime == RUNTIME_GCCGO) {
		put_thread_load(routine, DO_LOAD, SECOND, go->g_place);
		put_branch_ahead(code, if_zero(SECOND), &has_no_g);
	}
	if (runtime != RUNTIME_C)
		put_access(code, DO_LOAD, SECOND, routine->is_gc ? REGISTER_G : SECOND, go->g_goid);
	put_label(code, has_no_g);
	put_pair(code, DO_LOAD_PAIR, FIRST, RECORD, THREAD_FIELD(goid));
	if (runtime != RUNTIME_C)
		put_arithmetic(code, DO_XOR, FIRST, FIRST, SECOND, 0);
	put_branch_ahead(code, if_not_zero(FIRST), is_unusual);
}

/* The allocator's first two arguments are the size and the type, which may be nil. */
static void put_allocation_word(struct routine *routine, struct label *is_unusual)
{
	struct buffer *code = routine->code;
	unsigned size = 0, type = 1;
	struct label has_no_pointers = { 0 };

	put_branch_ahead(code, if_zero(SECOND), is_unusual);
	if (routine->settings->stack_arguments) {
		size = FIRST;
		type = SECOND;
		put_pair(code, DO_LOAD_PAIR, size, type, REGISTER_STACK, GC_ARGUMENT_GAP);
	}
	put_constant(code, WORD, RECORD_ALLOCATION);
	put_arithmetic(code, DO_OR, WORD, WORD, size, ALLOCATION_SIZE_SHIFT);
	put_branch_ahead(code, if_zero(type), &has_no_pointers);
	put_access(code, DO_LOAD, FIRST, type, offsetof(struct go_descriptor, pointer_bytes));
	put_branch_ahead(code, if_zero(FIRST), &has_no_pointers);
	put_add(code, WORD, WORD, routine->settings->allocation_flags);
	put_label(code, has_no_pointers);
}

static void put_call_word(struct routine *routine, struct label *is_unusual)
{
	struct buffer *code = routine->code;

	if (routine->is_gc) {
		put_access(code, DO_LOAD, FIRST, REGISTER_G, routine->settings->go.g_stack_high);
		put_arithmetic(code, DO_SUBTRACT, WORD, WORD, FIRST, 0);
	}
	if (routine->settings->gates.mark) {
		put_access(code, DO_LOAD32, FIRST, THREAD_FIELD(gate_key));
		put_arithmetic(code, DO_XOR32, FIRST, FIRST, WORD, 0);
		put_branch_ahead(code, if_zero(FIRST), is_unusual);
	}
	put_arithmetic(code, DO_OR, WORD, SITE, WORD, RECORD_KEY_SHIFT - CALL_ADDRESS_ZERO_BITS);
}

static void put_check_for_room(struct routine *routine)
{
	const struct capture_program *values = routine->probe.values;
	struct buffer *code = routine->code;

	put_access(code, DO_LOAD, FIRST, THREAD_FIELD(limit));
	put_arithmetic(code, DO_SUBTRACT, FIRST, RECORD, FIRST, 0);
	/* A copy may run a word over. */
	if (values)
		put_add(code, FIRST, FIRST,
			(int32_t)(sizeof(struct record) *
				  values_length(values->max_payload + sizeof(uint64_t))));
	put_branch_ahead(code, if_not_negative(FIRST), &routine->gives_up);
}

/* Returns the register that holds it. */
static unsigned put_stamp(struct routine *routine)
{
	unsigned dropped = routine->settings->dropped_clock_bits;

	if (routine->settings->untimed || routine->probe.needs_no_time ||
	    is_allocation(routine->probe))
		return REGISTER_ZERO;
	put(routine->code, CODE_READ_COUNTER | SECOND);
	if (dropped) {
		put_extract(routine->code, SECOND, SECOND, dropped, 64 - dropped);
		put_arithmetic(routine->code, DO_OR, SECOND, REGISTER_ZERO, SECOND, dropped);
	}
	return SECOND;
}

static bool follows_pointers(const struct routine *routine)
{
	return routine->probe.values && routine->probe.values->follows;
}

static void put_end_of_busy(struct routine *routine)
{
	if (follows_pointers(routine))
		put_access(routine->code, DO_LOAD32, THREAD_ID, THREAD_FIELD(key));
	put_access(routine->code, DO_STORE, THREAD_ID, THREAD_FIELD(pass));
}

void put_fast_path(struct routine *routine, struct detour *detour)
{
	struct buffer *code = routine->code;

	put_start(routine, &detour->needs_agent);
	put_check_of_task(routine, &detour->is_unusual);
	(is_allocation(routine->probe) ? put_allocation_word : put_call_word)(routine,
									      &detour->is_unusual);
	put_check_for_room(routine);
	/* The recorder's core has the line. */
	put_access(code, DO_PREFETCH, FOR_WRITING, RECORD,
		   PREFETCHED_RECORDS * sizeof(struct record));
	if (routine->probe.values)
		put_capture(routine);
	put_access(code, DO_LOAD, FIRST, THREAD_FIELD(position));
	put_pair(code, DO_STORE_PAIR_AND_STEP, WORD, put_stamp(routine), RECORD,
		 sizeof(struct record));
	put_access(code, DO_STORE, RECORD, THREAD_FIELD(next));
	/* A release, so that the recorder, which acquires the position, sees the record whole. */
	put(code, CODE_RELEASE32 | FIRST << 5 | RECORD);
	put_end_of_busy(routine);
}

void put_way_off_fast_path(struct routine *routine, const struct detour *detour)
{
	put_label(routine->code, routine->gives_up);
	if (follows_pointers(routine))
		put_extract(routine->code, SITE, WORD, 0, RECORD_KEY_SHIFT);
	put_label(routine->code, detour->is_unusual);
	put_end_of_busy(routine);
}
