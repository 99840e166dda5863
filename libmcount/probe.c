/* Where a probe goes when its fast path will not do: to switch tasks, copy values or run a hook. */
#include <link.h>

#include "libmcount/gates.h"
#include "libmcount/gauges.h"
#include "libmcount/hooks.h"
#include "libmcount/read.h"
#include "libmcount/sockets.h"
#include "utils/protocol/capture.h"
#include "utils/protocol/go_status.h"

static bool is_forking(uint64_t g)
{
	return agent.settings.scheduler == RUNTIME_GC &&
	       field_of(g, agent.settings.go.g_stack_high + 8) == GC_STACK_FORK;
}

static uint32_t write_values(struct record *room, const struct probed_call *call)
{
	size_t size = capture_run(call->program, call->registers, values_of(room));

	room->word = site_word(RECORD_VALUES, (uint32_t)size);
	return values_length(size);
}

/* Fills in a call's records after `spare` others, and returns its own; NULL if they are dropped. */
static inline __attribute__((always_inline)) struct record *
fill_call(const struct writing *writing, const struct probed_call *call, uint32_t spare)
{
	const struct capture_program *program = call->program;
	uint64_t goid = goid_of(call->g);
	uint64_t stamp = agent.settings.untimed ? 0 : agent_clock();
	enum loss_kind kind = record_kind(call->word) == RECORD_ENTER ? LOST_ENTRY : LOST_EXIT;

	if (unlikely(!stream_is_of(writing->thread, goid)) &&
	    !write_switch(writing, NOTE_SWITCH, stamp ? stamp : agent_clock(), goid, kind))
		return NULL;

	struct record *room = writing_reserve(
		writing, spare + 1 + (program ? values_length(program->max_payload) : 0), goid,
		kind);

	if (unlikely(!room))
		return NULL;
	room += spare;
	room += program ? write_values(room, call) : 0;
	*room = (struct record){ frame_key(address_of_call(call)) | (call->word & RECORD_SITE_MASK),
				 stamp };
	return room;
}

static inline void commit_call(const struct writing *writing, const struct record *call)
{
	if (likely(call))
		stream_commit(writing->thread, (uint32_t)(call + 1 - writing->thread->next));
}

static uint32_t gauges_of(const struct probed_call *call)
{
	return call->word >> SITE_GAUGES_SHIFT & ALL_GAUGES;
}

/*
 * Gauges are read after an entry's records are written and before an exit's, so that the pages of
 * those do not count. The call's time leaves out the reading.
 */
static __attribute__((noinline)) void record_gauged_call(const struct writing *writing,
							 const struct probed_call *probed)
{
	bool is_exit = record_kind(probed->word) == RECORD_EXIT;
	union {
		struct gauge_record gauges;
		struct record records[GAUGE_RECORD_LENGTH];
	} read;

	if (is_exit)
		read_gauges(writing->thread, gauges_of(probed), true, &read.gauges);

	struct record *call = fill_call(writing, probed, GAUGE_RECORD_LENGTH);

	if (call) {
		volatile struct record *room = writing->thread->next;

		room->word = 0;
		if (!is_exit)
			read_gauges(writing->thread, gauges_of(probed), false, &read.gauges);
		for (size_t i = 0; i < GAUGE_RECORD_LENGTH; i++) {
			room[i].stamp = read.records[i].stamp;
			room[i].word = read.records[i].word;
		}
		call->stamp = is_exit ? read.gauges.head.stamp : read.gauges.end_stamp;
	}
	commit_call(writing, call);
	end_gauges(writing->thread);
}

static void have_new_modules_planned(void)
{
	const int *state = pointer_to(agent.settings.loader_state);

	if (state && *state != RT_CONSISTENT)
		return;

	/* The loader's first report comes before the thread can be told from others. */
	bool is_running = agent_threads() && agent_threads()->known_count;

	if (is_running)
		note_stall(true);
	ask_recorder(REQUEST_MODULES, 0);
	if (is_running)
		note_stall(false);
}

static void run_writing_hook(enum hook hook, struct registers *registers)
{
	struct writing writing;

	writing_begin(&writing, current_g(), stack_pointer(registers));
	if (hook == HOOK_GO_SYSTEM_CALL)
		before_socket_call(&writing, registers);
	else if (hook == HOOK_SYSTEM_CALL_RESULT)
		after_system_call(&writing, registers);
	else if (hook < FIRST_GO_HOOK)
		run_libc_hook(hook, registers, &writing);
	else if (hook < FIRST_CAUSE_HOOK)
		run_go_hook(hook, registers, &writing);
	else
		run_cause_hook(hook, registers, &writing);
	writing_end(&writing);
}

/* A forked child shares the memory of its parent, but not the descriptors. */
static bool is_for_sockets(enum hook hook, const struct registers *registers)
{
	return agent.settings.watches_sockets && !agent.stopped && !is_forking(current_g()) &&
	       (hook == HOOK_SYSTEM_CALL_RESULT
			? goid_of(current_g())
			: may_concern_sockets((uint32_t)gc_call_word(registers, 0, false)));
}

static bool run_hook(enum hook hook, struct registers *registers)
{
	if ((hook == HOOK_GO_SYSTEM_CALL || hook == HOOK_SYSTEM_CALL_RESULT) &&
	    is_for_sockets(hook, registers))
		run_writing_hook(hook, registers);
	/* These write no record, and may run where the thread has no storage of its own. */
	if (hook == HOOK_SIGNAL)
		return on_signal(registers);
	if (hook >= FIRST_SYSTEM_HOOK && hook < FIRST_LIBC_HOOK)
		return run_system_hook(hook, registers);
	if (hook == HOOK_HEAP_GROWTH) {
		note_heap_growth(go_argument(registers, 0, 0), go_argument(registers, 1, 8));
	} else if (hook == HOOK_PREEMPT_RETURN) {
		on_preempt_return(registers);
	} else if (hook == HOOK_MODULES_CHANGED) {
		have_new_modules_planned();
	} else if (hook == HOOK_EXEC) {
		ask_recorder(REQUEST_FOLLOW, 0);
	} else if (!agent.stopped && hook != HOOK_SYSTEM_CALL_RESULT) {
		run_writing_hook(hook, registers);
	}
	return false;
}

static void record_call(const struct writing *writing, const struct probed_call *call)
{
	if (unlikely(has_unknown_callers(goid_of(call->g))))
		note_callers(writing, call->g, call->registers);
	if (unlikely(gauges_of(call)) && writing->thread)
		record_gauged_call(writing, call);
	else
		commit_call(writing, fill_call(writing, call, 0));
}

/* `site` is as in protocol/agent.h. True makes the probed function return at once. */
__attribute__((visibility("default"))) bool tracer_probe(struct registers *registers, uint64_t site,
							 const uint8_t *region)
{
	if (record_kind(site) == RECORD_NOTE)
		return run_hook((enum hook)record_id(site), registers);

	uint64_t values = site >> SITE_VALUES_SHIFT;
	const struct probed_call call = { current_g(), registers, (uint32_t)site,
					  values ? (const void *)(region + values) : NULL };
	struct writing writing;

	if (unlikely(agent.stopped || is_forking(call.g)))
		return false;
	writing_begin(&writing, call.g, stack_pointer(registers));
	if (!agent.settings.gates.mark || gate_admits(&writing, &call))
		record_call(&writing, &call);
	if (agent.settings.gates.mark)
		gate_direct_probes(&writing, call.g);
	writing_end(&writing);
	return false;
}
