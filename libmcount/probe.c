/* Where a probe goes when its fast path will not do: to switch tasks, copy values or run a hook. */
#include <link.h>

#include "libmcount/gauges.h"
#include "libmcount/hooks.h"
#include "libmcount/read.h"
#include "utils/protocol/capture.h"
#include "utils/protocol/go_status.h"

static bool is_forking(uint64_t g)
{
	return agent.settings.scheduler == RUNTIME_GC &&
	       field_of(g, agent.settings.go.g_stack_high + 8) == GC_STACK_FORK;
}

static uint32_t write_values(struct record *room, const struct capture_program *program,
			     const struct registers *registers)
{
	size_t size = program->register_count * sizeof(uint64_t);

	if (size) {
		room[1].stamp = registers->general[program->registers[0]];
		room[1].word = registers->general[program->registers[1]];
	} else {
		size = capture_run(program, registers, (uint8_t *)(room + 1));
	}
	room->word = site_word(RECORD_VALUES, (uint32_t)size);
	return 1 + records_for(size);
}

/* Fills in a call's records after `spare` others, and returns its own; NULL if they are dropped. */
static inline __attribute__((always_inline)) struct record *
fill_call(const struct writing *writing, uint64_t g, const struct registers *registers,
	  const uint8_t *site, uint32_t spare)
{
	uint32_t word = site_operand(site, 0);
	const struct capture_program *program =
		word & SITE_HAS_VALUES ? (const void *)(site + (int32_t)site_operand(site, 1))
				       : NULL;
	uint64_t goid = goid_of(g);
	uint64_t stamp = agent.settings.untimed ? 0 : agent_clock();
	enum loss_kind kind = record_kind(word) == RECORD_ENTER ? LOST_ENTRY : LOST_EXIT;

	if (unlikely(!writing->thread || writing->thread->goid != goid) &&
	    !write_switch(writing, NOTE_SWITCH, stamp ? stamp : agent_clock(), goid, kind))
		return NULL;

	struct record *room = writing_reserve(
		writing, spare + (program ? 2 + records_for(program->max_payload) : 1), goid, kind);

	if (unlikely(!room))
		return NULL;
	room += spare;
	room += program ? write_values(room, program, registers) : 0;

	uint64_t stack = stack_pointer(registers);

	if (agent.settings.scheduler == RUNTIME_GC)
		stack -= field_of(g, agent.settings.go.g_stack_high);
	*room = (struct record){ stamp, frame_key(stack) | (word & RECORD_SITE_MASK) };
	return room;
}

static inline void commit_call(const struct writing *writing, const struct record *call)
{
	if (likely(call))
		stream_commit(writing->thread, (uint32_t)(call + 1 - writing->thread->next));
}

static uint32_t gauges_of(const uint8_t *site)
{
	return site_operand(site, 0) >> SITE_GAUGES_SHIFT & ALL_GAUGES;
}

/*
 * Gauges are read after an entry's records are written and before an exit's, so that the pages of
 * those do not count. The call's time leaves out the reading.
 */
static __attribute__((noinline)) void record_gauged_call(const struct writing *writing, uint64_t g,
							 const struct registers *registers,
							 const uint8_t *site)
{
	bool is_exit = record_kind(site_operand(site, 0)) == RECORD_EXIT;
	union {
		struct gauge_record gauges;
		struct record records[GAUGE_RECORD_LENGTH];
	} read;

	if (is_exit)
		read_gauges(writing->thread, gauges_of(site), true, &read.gauges);

	struct record *call = fill_call(writing, g, registers, site, GAUGE_RECORD_LENGTH);

	if (call) {
		volatile struct record *room = writing->thread->next;

		room->word = 0;
		if (!is_exit)
			read_gauges(writing->thread, gauges_of(site), false, &read.gauges);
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

static bool run_hook(enum hook hook, struct registers *registers)
{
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
	} else if (!agent.stopped) {
		struct writing writing;

		writing_begin(&writing, current_g(), stack_pointer(registers));
		if (hook < FIRST_GO_HOOK)
			run_libc_hook(hook, registers, &writing);
		else
			run_go_hook(hook, registers, &writing);
		writing_end(&writing);
	}
	return false;
}

/* `site` is the probe's return address. True makes the probed function return at once. */
__attribute__((visibility("default"))) bool tracer_probe(struct registers *registers,
							 const uint8_t *site)
{
	uint32_t word = site_operand(site, 0);

	if (record_kind(word) == RECORD_NOTE)
		return run_hook((enum hook)record_id(word), registers);

	uint64_t g = current_g();
	struct writing writing;

	if (unlikely(agent.stopped || is_forking(g)))
		return false;
	writing_begin(&writing, g, stack_pointer(registers));
	if (unlikely(has_unknown_callers(goid_of(g))))
		note_callers(&writing, g, registers);
	if (unlikely(gauges_of(site)) && writing.thread)
		record_gauged_call(&writing, g, registers, site);
	else
		commit_call(&writing, fill_call(&writing, g, registers, site, 0));
	writing_end(&writing);
	return false;
}
