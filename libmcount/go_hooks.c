/* Hooks in Go's runtime, gc's or gccgo's: goroutines that start, wait, allocate and end. */
#include "libmcount/gates.h"
#include "libmcount/hooks.h"
#include "utils/protocol/go_status.h"

#define LAYOUT (agent.settings.go)

uint64_t go_argument(const struct registers *registers, size_t index, size_t stack_offset)
{
	if (agent.settings.scheduler != RUNTIME_GC)
		return c_argument(registers, index);
	return agent.settings.stack_arguments ? word_at(gc_stack_argument(registers, stack_offset))
					      : gc_argument(registers, index);
}

/* The goroutine that the thread works for, even while it is on the scheduler's stack. */
static uint64_t user_g(void)
{
	uint64_t g = current_g();
	uint64_t m = g ? field_of(g, LAYOUT.g_m) : 0;

	return m ? field_of(m, LAYOUT.m_current_g) : 0;
}

static void note_about(const struct writing *writing, enum note_type type, uint64_t g, uint64_t b,
		       uint64_t c)
{
	write_note_about(writing, type, agent_clock(),
			 (struct note){ .a = goid_of(g), .b = b, .c = c });
}

void note_callers(const struct writing *writing, uint64_t g, const struct registers *registers)
{
	uint64_t address = return_address(registers);
	uint64_t frame = frame_pointer(registers);

	*met_goid(goid_of(g)) = goid_of(g);
	for (uint32_t count = 1; count <= MAX_CALLERS && is_frame_of(g, frame); count++) {
		uint64_t call = address_of_call_with_frame(frame, field_of(g, LAYOUT.g_stack_high));
		uint64_t caller = *return_slot_of_frame(frame);

		frame = word_at(frame);
		write_task_note(
			writing, goid_of(g), NOTE_CALLER,
			(struct note){ .a = address,
				       .b = frame_key(call - field_of(g, LAYOUT.g_stack_high)),
				       .c = count == MAX_CALLERS || !is_frame_of(g, frame) });
		address = caller;
	}
}

/* Follows gc's frame pointers. gccgo's runtime keeps none. */
static void find_callers(uint64_t g, struct park_place *place)
{
	size_t count = 0;

	if (agent.settings.scheduler == RUNTIME_GC) {
		uint64_t frame = field_of(g, LAYOUT.g_sched_frame);

		for (; count < PARK_DEPTH && is_frame_of(g, frame); frame = word_at(frame))
			place->callers[count++] = (uint32_t)(*return_slot_of_frame(frame) -
							     agent.settings.runtime_bias);
	}
	while (count < PARK_DEPTH)
		place->callers[count++] = 0;
}

/*
 * Behind a closed gate the recorder knows no call of `g` to name as what woke or started `other`.
 * That is not worth a note if a sample has passed over both. A coroutine's `other` is 0.
 */
static void note_place(const struct writing *writing, uint64_t g, uint64_t other)
{
	if (!agent.settings.gates.mark || agent.settings.scheduler != RUNTIME_GC || !goid_of(g) ||
	    !gate_is_closed(writing, g) ||
	    (other && agent.settings.gates.may_pass_over && gate_is_closed(writing, other)) ||
	    !writing->thread || !stream_reserve(writing->thread, note_length(NOTE_PLACE)))
		return;
	find_callers(g, note_fill(writing->thread, NOTE_PLACE, agent_clock(),
				  (struct note){ .a = goid_of(g), .b = !other }));
	stream_commit(writing->thread, note_length(NOTE_PLACE));
}

static void park(const struct writing *writing, uint64_t g, uint64_t reason)
{
	uint64_t goid = goid_of(g);
	struct record *room = writing_reserve(writing, note_length(NOTE_PARK), goid, LOST_EVENT);

	if (!room)
		return;

	struct agent_thread *thread = writing->thread;
	uint64_t sudog = field_of(g, LAYOUT.g_waiting);
	uint64_t channel = sudog ? field_of(sudog, LAYOUT.sudog_channel) : 0;
	uint64_t object = channel;

	/* It may be left from a call that did not park, so the recorder holds it against the
	 * reason. */
	if (!channel && thread->semaphore_goid == goid)
		object = thread->semaphore;
	thread->semaphore_goid = 0;
	find_callers(
		g, note_fill(writing->thread, NOTE_PARK, agent_clock(),
			     (struct note){ .a = goid, .b = reason, .c = object, .d = !channel }));
	stream_commit(thread, note_length(NOTE_PARK));
}

static void change_status(const struct writing *writing, const struct registers *registers)
{
	uint64_t g = go_argument(registers, 0, 0);
	uint32_t from = (uint32_t)go_argument(registers, 1, 8);
	uint32_t to = (uint32_t)go_argument(registers, 2, 12);
	uint64_t caller = return_address(registers);

	if (from == STATUS_RUNNING && to == STATUS_WAITING) {
		/* Others mark it so only that the collector can scan its stack while it runs on. */
		if (!agent.settings.park_start ||
		    (caller >= agent.settings.park_start && caller < agent.settings.park_end))
			park(writing, g, (uint8_t)field_of(g, LAYOUT.g_wait_reason));
	} else if (from == STATUS_WAITING && to == STATUS_RUNNABLE) {
		note_place(writing, user_g(), g);
		note_about(writing, NOTE_READY, g, goid_of(user_g()),
			   caller >= agent.settings.ready_start &&
				   caller < agent.settings.ready_end);
	} else if (from == STATUS_WAITING && to == STATUS_RUNNING) {
		note_about(writing, NOTE_STILL_RUNNING, g, 0, 0);
	} else if ((from == STATUS_RUNNING || from == STATUS_SYSCALL) && to == STATUS_RUNNABLE) {
		note_about(writing, NOTE_YIELD, g, 0, 0);
	} else if (from == STATUS_DEAD && (to == STATUS_RUNNABLE || to == STATUS_WAITING) &&
		   writing->thread) {
		writing->thread->new_g = g;
		writing->thread->new_g_is_parked = to == STATUS_WAITING;
	}
}

/* Even a goroutine that comes back to this thread needs a note: it may have run elsewhere. */
static void execute(const struct writing *writing, uint64_t g)
{
	if (agent.settings.records_events)
		write_switch(writing, NOTE_RESUME, agent_clock(), goid_of(g), LOST_EVENT);
	if (writing->thread && (!agent.settings.records_events || has_unknown_callers(goid_of(g))))
		writing->thread->goid = NO_GOID;
}

/* It is handed the thread directly, past the scheduler. */
static void resume_coroutine(const struct writing *writing)
{
	struct agent_thread *thread = writing->thread;

	note_about(writing, NOTE_READY, user_g(), thread ? thread->new_g : 0, true);
	if (thread)
		thread->new_g = 0;
	execute(writing, user_g());
}

static void create(const struct writing *writing)
{
	struct agent_thread *thread = writing->thread;
	uint64_t g = thread ? thread->new_g : 0;

	if (!g)
		return;
	thread->new_g = 0;
	if (agent.settings.is_attached)
		*met_goid(goid_of(g)) = goid_of(g);

	uint64_t go_pc = field_of(g, LAYOUT.g_go_pc), how = thread->new_g_is_parked;

	if (go_pc > agent.settings.timer_start && go_pc <= agent.settings.timer_end) {
		how |= CREATED_BY_TIMER | thread->running_timer;
		gate_begin(writing, g, timer_is_followed(thread->running_timer));
	} else {
		gate_begin(writing, g, goid_of(user_g()) && !gate_is_closed(writing, user_g()));
	}
	note_place(writing, user_g(), g);
	write_task_note(writing, goid_of(user_g()), NOTE_CREATE,
			(struct note){ goid_of(g), go_pc, field_of(g, LAYOUT.g_start_pc), how });
}

/* What the runtime allocates on the scheduler's stack is for the goroutine that it left. */
static void allocate(const struct writing *writing, const struct registers *registers)
{
	uint64_t g = user_g(), goid = goid_of(g), type = go_argument(registers, 1, 8);
	bool has_pointers = type && field_of(type, offsetof(struct go_descriptor, pointer_bytes));

	if (!goid || (agent.settings.gates.mark && gate_is_closed(writing, g)))
		return;
	if (has_unknown_callers(goid)) {
		if (g != current_g() || agent.settings.gates.mark)
			return;
		note_callers(writing, g, registers);
	}
	if (!stream_is_of(writing->thread, goid) &&
	    !write_switch(writing, NOTE_SWITCH, agent_clock(), goid, LOST_EVENT))
		return;

	struct record *room = writing_reserve(writing, 1, goid, LOST_EVENT);

	if (!room)
		return;
	room->word = allocation_word(go_argument(registers, 0, 0),
				     has_pointers ? agent.settings.allocation_flags : 0);
	room->stamp = NO_STAMP;
	stream_commit(writing->thread, 1);
	if (agent.settings.gates.mark)
		gate_direct_probes(writing, g);
}

/* gc has chosen the frame in which a recovered goroutine goes on. */
static void recover(const struct writing *writing, uint64_t g)
{
	uint64_t high = field_of(g, LAYOUT.g_stack_high);

	gate_unwind(writing, g, field_of(g, LAYOUT.g_stack_low) - high,
		    field_of(g, LAYOUT.g_sched_sp) - high);
	write_task_note(writing, goid_of(g), NOTE_UNWIND,
			(struct note){ .a = frame_key(field_of(g, LAYOUT.g_stack_low) - high),
				       .b = frame_key(field_of(g, LAYOUT.g_sched_sp) - high) });
}

void run_go_hook(enum hook hook, const struct registers *registers, const struct writing *writing)
{
	struct agent_thread *thread = writing->thread;

	if (hook == HOOK_STATUS) {
		change_status(writing, registers);
	} else if (hook == HOOK_EXECUTE) {
		execute(writing, go_argument(registers, 0, 0));
	} else if (hook == HOOK_SYSCALL_ENTER) {
		note_about(writing, NOTE_SYSCALL, user_g(), true, go_argument(registers, 0, 0));
	} else if (hook == HOOK_BLOCKING_SYSCALL_ENTER || hook == HOOK_SYSCALL_EXIT) {
		note_about(writing, NOTE_SYSCALL, user_g(), hook != HOOK_SYSCALL_EXIT, 0);
	} else if (hook == HOOK_CREATED) {
		create(writing);
	} else if (hook == HOOK_GOROUTINE_END) {
		gate_end(writing, user_g());
		write_switch(writing, NOTE_GOROUTINE_END, agent_clock(), goid_of(user_g()),
			     LOST_END);
	} else if (hook == HOOK_RECOVERY) {
		recover(writing, user_g());
	} else if (hook == HOOK_STOP_WORLD || hook == HOOK_START_WORLD) {
		note_about(writing, NOTE_WORLD, user_g(), hook == HOOK_STOP_WORLD, 0);
	} else if (hook == HOOK_BEGIN_ASSIST || hook == HOOK_END_ASSIST) {
		note_about(writing, NOTE_ASSIST, user_g(), hook == HOOK_BEGIN_ASSIST, 0);
	} else if (hook == HOOK_ALLOCATE) {
		allocate(writing, registers);
	} else if (hook == HOOK_COROUTINE_SWITCH) {
		note_place(writing, user_g(), 0);
		park(writing, user_g(), PARK_FOR_COROUTINE);
		if (thread)
			thread->new_g = goid_of(user_g());
	} else if (hook == HOOK_COROUTINE_RESUME) {
		resume_coroutine(writing);
	} else if (hook == HOOK_SEMAPHORE && thread) {
		thread->semaphore = go_argument(registers, 0, 0);
		thread->semaphore_goid = goid_of(current_g());
	} else if (hook == HOOK_BEFORE_FORK && thread) {
		/* The child shares this memory: its probes must take the path that notices. */
		thread->goid = NO_GOID;
	}
}
