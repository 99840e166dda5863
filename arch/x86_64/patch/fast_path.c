/*
 * The code that stores a record without the agent. C and gccgo keep every register, since a
 * compiler may know which ones a callee spares. gc guarantees no stack beyond the eight bytes of
 * our call.
 */
#include <limits.h>

#include "patch/routine.h"
#include "utils/protocol/records.h"

_Static_assert(sizeof(struct agent_thread) == 1 << CHAR_BIT, "see put_thread_of()");

/*
 * Reading the counter waits for this chain, so its length matters more than the count of steps. To
 * read the id from one byte lower saves multiplying it. It overwrites `spare`, which `id` may use.
 */
static void put_thread_of(struct routine *routine, struct operand id, enum general_register spare)
{
	struct buffer *code = routine->code;
	struct operand multiple = id;

	multiple.offset--;
	put(code, DO_LOAD32, routine->thread, multiple);
	put(code, DO_LOAD32, spare, id);
	put_on(code, DO_AND_NUMBER32, in_register(routine->thread),
	       (THREAD_BUCKETS - 1) * sizeof(struct agent_thread));
	put(code, DO_ADD, routine->thread, ADDRESS_OF(threads));
	put(code, DO_COMPARE, spare, THREAD_FIELD(routine, pass));
}

/* Each leaves the thread busy, and the goroutine's id in rax unless it is C. */
static void put_gc_start(struct routine *routine, struct label *is_not_ours)
{
	const struct agent_go_layout *go = &routine->settings->go;
	struct buffer *code = routine->code;

	put(code, DO_LOAD, GC_G, in_memory(GC_G, go->g_m));
	put_thread_of(routine, in_memory(GC_G, go->m_thread_id), GC_G);
	put(code, DO_LOAD, GC_G, in_thread(go->g_place));
	put_jump_ahead(code, IF_NOT_EQUAL, is_not_ours);
	put(code, DO_STORE, REGISTER_RSP, THREAD_FIELD(routine, pass));
	put(code, DO_STORE, REGISTER_RAX, spilled(routine, SPILL_RAX));
	put(code, DO_STORE, REGISTER_RDX, spilled(routine, SPILL_RDX));
	put(code, DO_LOAD, REGISTER_RAX, in_memory(GC_G, go->g_goid));
}

static void put_native_start(struct routine *routine, struct label *is_not_ours)
{
	const struct agent_settings *settings = routine->settings;
	struct buffer *code = routine->code;

	put(code, DO_STORE, REGISTER_RAX, spilled(routine, SPILL_RAX));
	put(code, DO_STORE, REGISTER_RDX, spilled(routine, SPILL_RDX));
	put(code, DO_STORE, routine->thread, spilled(routine, SPILL_THREAD));
	put(code, DO_STORE, routine->record, spilled(routine, SPILL_RECORD));
	put_thread_of(routine, in_thread(settings->thread_id_offset), REGISTER_RAX);
	put_jump_ahead(code, IF_NOT_EQUAL, is_not_ours);
	put(code, DO_STORE, REGISTER_RSP, THREAD_FIELD(routine, pass));
	if (routine->all->options->runtime == RUNTIME_C)
		return;
	put(code, DO_LOAD, REGISTER_RAX, in_thread(settings->go.g_place));
	put(code, DO_TEST, REGISTER_RAX, in_register(REGISTER_RAX));

	size_t has_no_g = put_skip(code, IF_EQUAL);

	put(code, DO_LOAD, REGISTER_RAX, in_memory(REGISTER_RAX, settings->go.g_goid));
	end_skip(code, has_no_g);
}

/* The allocator's first two arguments are the size and the type, which may be nil. */
static void put_allocation_word(struct routine *routine)
{
	struct buffer *code = routine->code;
	const struct operand word = in_register(REGISTER_RDX);
	struct operand size = in_register(REGISTER_RDI), type = in_register(REGISTER_RSI);

	if (routine->settings->stack_arguments) {
		size = in_memory(REGISTER_RSP, routine->call + (int64_t)sizeof(uint64_t));
		type = in_memory(REGISTER_RSP, size.offset + (int64_t)sizeof(uint64_t));
	} else if (routine->is_gc) {
		size = spilled(routine, SPILL_RAX);
		type = in_register(REGISTER_RBX);
	}
	put(code, DO_LOAD, REGISTER_RDX, size);
	put_on(code, DO_SHIFT_LEFT, word, ALLOCATION_SIZE_SHIFT);
	put_on(code, DO_ADD_NUMBER, word, RECORD_ALLOCATION);
	put(code, DO_LOAD, REGISTER_RAX, type);
	put(code, DO_TEST, REGISTER_RAX, in_register(REGISTER_RAX));

	size_t has_no_type = put_skip(code, IF_EQUAL);

	put_on(code, DO_COMPARE_NUMBER,
	       in_memory(REGISTER_RAX, offsetof(struct go_descriptor, pointer_bytes)), 0);

	size_t has_no_pointers = put_skip(code, IF_EQUAL);

	put_on(code, DO_ADD_NUMBER, word, routine->settings->allocation_flags);
	end_skip(code, has_no_type);
	end_skip(code, has_no_pointers);
}

/* Leaves the record's word in rdx. A signal handler may have written before the thread was busy. */
static void put_checks(struct routine *routine, struct label *is_unusual)
{
	struct buffer *code = routine->code;
	struct operand word = in_register(REGISTER_RDX);

	if (routine->all->options->runtime == RUNTIME_C)
		put_on(code, DO_COMPARE_NUMBER, THREAD_FIELD(routine, goid), 0);
	else
		put(code, DO_COMPARE, REGISTER_RAX, THREAD_FIELD(routine, goid));
	put_jump_ahead(code, IF_NOT_EQUAL, is_unusual);
	if (is_allocation(routine->probe)) {
		put(code, DO_TEST, REGISTER_RAX, in_register(REGISTER_RAX));
		put_jump_ahead(code, IF_EQUAL, is_unusual);
		put_allocation_word(routine);
		return;
	}
	put(code, DO_ADDRESS, REGISTER_RDX, in_memory(REGISTER_RSP, routine->call));
	if (routine->is_gc)
		put(code, DO_SUBTRACT, REGISTER_RDX,
		    in_memory(GC_G, routine->settings->go.g_stack_high));
	if (routine->settings->gates.mark) {
		put(code, DO_COMPARE32, REGISTER_RDX, THREAD_FIELD(routine, gate_key));
		put_jump_ahead(code, IF_EQUAL, is_unusual);
	}
	put_on(code, DO_SHIFT_LEFT, word, RECORD_KEY_SHIFT - CALL_ADDRESS_ZERO_BITS);
	put(code, DO_OR, REGISTER_RDX,
	    routine->is_gc ? in_register(GC_SITE)
			   : in_memory(REGISTER_RSP, routine->call + NATIVE_SITE));
}

static void put_stamp(struct routine *routine)
{
	struct buffer *code = routine->code;
	const int64_t stamp = offsetof(struct record, stamp);

	if (routine->settings->untimed)
		return;
	if (routine->probe.needs_no_time || is_allocation(routine->probe)) {
		put_on(code, DO_SET, in_memory(routine->record, stamp), NO_STAMP);
		return;
	}
	put_read_counter(code);
	if (routine->settings->dropped_clock_bits)
		put_on(code, DO_AND_NUMBER32, in_register(REGISTER_RAX),
		       -(1 << routine->settings->dropped_clock_bits));
	put(code, DO_STORE32, REGISTER_RAX, in_memory(routine->record, stamp));
	put(code, DO_STORE32, REGISTER_RDX, in_memory(routine->record, stamp + 4));
}

static void put_spills_for_following(struct routine *routine, enum form form)
{
	if (!routine->probe.values || !routine->probe.values->follows)
		return;
	put(routine->code, form, routine->source, spilled(routine, SPILL_SOURCE));
	put(routine->code, form, routine->cursor, spilled(routine, SPILL_CURSOR));
}

static void put_record(struct routine *routine)
{
	const struct capture_program *values = routine->probe.values;
	struct buffer *code = routine->code;
	enum general_register record = routine->record;

	if (values) {
		put(code, DO_STORE, REGISTER_RDX, spilled(routine, SPILL_WORD));
		put_spills_for_following(routine, DO_STORE);
	}
	put(code, DO_LOAD, record, THREAD_FIELD(routine, next));
	/* A copy may run a word over. */
	if (values)
		put(code, DO_ADDRESS, REGISTER_RAX,
		    in_memory(record,
			      (int64_t)sizeof(struct record) *
				      values_length(values->max_payload + sizeof(uint64_t))));
	put(code, DO_COMPARE, values ? REGISTER_RAX : record, THREAD_FIELD(routine, limit));
	put_jump_ahead(code, IF_NOT_BELOW, &routine->gives_up);
	/* The recorder's core has the line. */
	put_on(code, DO_PREFETCH_FOR_WRITING,
	       in_memory(record, PREFETCHED_RECORDS * sizeof(struct record)), 0);
	if (values) {
		put_capture(routine);
		put_spills_for_following(routine, DO_LOAD);
		put(code, DO_LOAD, REGISTER_RDX, spilled(routine, SPILL_WORD));
	}
	put(code, DO_STORE, REGISTER_RDX, in_memory(record, offsetof(struct record, word)));
	put_stamp(routine);
	put_on(code, DO_ADD_NUMBER, in_register(record), sizeof(struct record));
	put(code, DO_LOAD, REGISTER_RAX, THREAD_FIELD(routine, position));
	put(code, DO_STORE, record, THREAD_FIELD(routine, next));
	/* Publishes the record: on this machine, stores keep their order. */
	put(code, DO_STORE32, record, in_memory(REGISTER_RAX, 0));
}

static void put_native_restoring(struct routine *routine)
{
	struct buffer *code = routine->code;

	put(code, DO_LOAD, REGISTER_RAX, spilled(routine, SPILL_RAX));
	put(code, DO_LOAD, REGISTER_RDX, spilled(routine, SPILL_RDX));
	put(code, DO_LOAD, routine->thread, spilled(routine, SPILL_THREAD));
	put(code, DO_LOAD, routine->record, spilled(routine, SPILL_RECORD));
}

static void put_end_of_busy(struct routine *routine, enum general_register spare)
{
	put(routine->code, DO_LOAD32, spare, THREAD_FIELD(routine, key));
	put(routine->code, DO_STORE, spare, THREAD_FIELD(routine, pass));
}

/* The slots are the thread's, so they are read while it is still busy. */
static void put_gc_end(struct routine *routine, enum general_register spare)
{
	put(routine->code, DO_LOAD, REGISTER_RAX, spilled(routine, SPILL_RAX));
	put(routine->code, DO_LOAD, REGISTER_RDX, spilled(routine, SPILL_RDX));
	put_end_of_busy(routine, spare);
}

void put_fast_path(struct routine *routine)
{
	struct buffer *code = routine->code;
	struct label is_not_ours = { 0 }, is_unusual = { 0 };

	(routine->is_gc ? put_gc_start : put_native_start)(routine, &is_not_ours);
	put_checks(routine, &is_unusual);
	put_record(routine);
	if (routine->is_gc) {
		put_gc_end(routine, routine->record);
	} else {
		put_end_of_busy(routine, REGISTER_RAX);
		put_native_restoring(routine);
	}
	put_return(code);

	put_label(code, routine->gives_up);
	put_spills_for_following(routine, DO_LOAD);
	if (routine->is_gc && is_allocation(routine->probe)) {
		put_constant(code, GC_SITE, routine->probe.word);
	} else if (routine->is_gc) {
		put(code, DO_LOAD32, GC_SITE,
		    routine->probe.values ? spilled(routine, SPILL_WORD)
					  : in_register(REGISTER_RDX));
		put_on(code, DO_AND_NUMBER32, in_register(GC_SITE), RECORD_SITE_MASK);
	}
	put_label(code, is_unusual);
	if (routine->is_gc) {
		put_gc_end(routine, GC_G);
		put(code, DO_LOAD, GC_G, in_thread(routine->settings->go.g_place));
	} else {
		put_end_of_busy(routine, REGISTER_RAX);
	}
	put_label(code, is_not_ours);
	if (!routine->is_gc)
		put_native_restoring(routine);
}
