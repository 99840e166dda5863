/* Notes that change whose calls follow, or end calls without a return. */
#include "utils/recording/calls/notes.h"

#include <search.h>

#include "utils/recording/calls/locations.h"
#include "utils/recording/calls/losses.h"
#include "utils/recording/calls/scheduler.h"
#include "utils/recording/calls/thread_time.h"

struct context {
	uint64_t low, high, number;
};

static void switch_task(struct task_registry *registry, struct thread *thread,
			const struct stamped_note *note)
{
	thread->goid = note->note.a;
	if (thread->place.lasts_until_switch)
		memset(&thread->place, 0, sizeof(thread->place));
	thread->callers.count = 0;
	thread->switch_time = note->time;
	registry->unowned_so_far = (uint32_t)(note->note.d >> 32);

	struct task *task = thread_known_task(thread);

	if (!task && (note_has_losses(&note->note) || note->type == NOTE_RESUME))
		task = thread_task(registry, thread, note->time);
	if (!task)
		return;
	losses_take_note(registry, task, note);
	thread_runs(thread, task);
	/* A system call ends with a note of its own. */
	if (!task_is_on_thread(task))
		thread_resume_task(registry, thread, task, note->time);
	task->last_time = MAX(task->last_time, note->time);
}

static void remember_fork(struct task_registry *registry, const struct task *parent, uint64_t token)
{
	struct fork_note *fork = &registry->forks[token % REMEMBERED_FORKS];

	if (!parent)
		return;
	fork->token = token;
	fork->parent = task_writer_id(parent->writer);
	fork->frames.count = 0;
	vector_for_each(frame, &parent->frames)
		vector_push(&fork->frames, *frame);
}

/* Stacks that overlap are equal. */
static int compare_stacks(const void *left, const void *right)
{
	const struct context *a = left;
	const struct context *b = right;

	return (a->low >= b->high) - (a->high <= b->low);
}

static struct context *context_within(const struct process *process, uint64_t low, uint64_t high)
{
	struct context **found = tfind(&(struct context){ .low = low, .high = high },
				       &process->contexts, compare_stacks);

	return found ? *found : NULL;
}

/* A context whose stack is used again is over. */
static void make_context(struct task_registry *registry, struct process *process, uint64_t low,
			 uint64_t high)
{
	if (low >= high || process->image->go)
		return;
	for (struct context *old; (old = context_within(process, low, high)); free(old)) {
		struct task *task = map_get_pointer(&process->tasks, old->number);

		if (task)
			task_finish(registry, task, 0);
		tdelete(old, &process->contexts, compare_stacks);
	}

	struct context made = { low, high, ++process->context_count };

	tsearch(xmemdup(&made, sizeof(made)), &process->contexts, compare_stacks);
}

static void set_context(struct task_registry *registry, struct thread *thread,
			const struct stamped_note *note)
{
	uint64_t stack = note->note.a;
	/* A new context's pointer may lie just past its stack. */
	const struct context *context = context_within(thread->process, stack - 1, stack);
	uint64_t earlier = thread->context;

	thread->context = context ? context->number : 0;
	thread->switch_time = note->time;

	struct task *task = thread_known_task(thread);
	/* Another task's own call to swapcontext is about to return, and so is spared. */
	uint64_t high = thread->context == earlier ? stack : address_of_call_returning_to(stack);

	if (task)
		calls_unwind(&registry->calls, task, note->time, frame_key(high - UINT32_MAX),
			     frame_key(high));
}

static void end_goroutine(struct task_registry *registry, struct thread *thread,
			  const struct stamped_note *note)
{
	struct task *task = map_get_pointer(&thread->process->tasks, note->note.a);

	if (!task && note->note.a && note_has_losses(&note->note))
		task = process_goroutine(registry, thread->process, note->note.a,
					 thread->origin.tid, note->time);
	thread->last_ended.goid = note->note.a;
	thread->last_ended.task = task ? task_writer_id(task->writer) : 0;
	if (!task)
		return;
	losses_take_note(registry, task, note);
	task_finish(registry, task, note->time);
}

/* The traced function that a return address in the program's file lies in, or 0. */
static uint32_t site_returned_to(const struct thread *thread, uint64_t address)
{
	const struct plan_file *program = thread->process->image->modules.items[0].file;
	const struct function_plan *plan =
		plan_of(program, binary_function_at(program->binary, address - 1));

	return plan ? plan->site : 0;
}

static void take_place(struct task_registry *registry, struct thread *thread,
		       const struct stamped_note *note)
{
	struct map *known = &thread->process->places;
	uint64_t key = park_place_key(&note->extra->place);
	uint64_t function = map_get(known, key);

	if (!function) {
		uint32_t site = 0;

		for (size_t i = 0; !site && i < PARK_DEPTH && note->extra->place.callers[i]; i++)
			site = site_returned_to(thread, note->extra->place.callers[i]);
		function = 1 + (site ? function_of_site(&registry->calls.sites, site) : 0);
		map_put(known, key, function);
	}
	thread->place.goid = note->note.a;
	thread->place.lasts_until_switch |= note->note.b;
	thread->place.function = (uint32_t)(function - 1);
}

/* Leaves the calls whose exits will be recorded. */
static void drop_gated_callers(const struct site_table *sites, frame_list *callers)
{
	bool is_open = !sites->planner->has_gates;
	size_t kept = 0;

	vector_for_each(frame, callers) {
		enum gate_role role = site_of_word(sites, *frame)->callee->gate;

		is_open |= role == GATE_OPENER && !sites->planner->options.choice.is_asked;
		if (is_open || role == GATE_ALWAYS)
			callers->items[kept++] = *frame;
	}
	callers->count = kept;
}

/* The calls that a goroutine was in when it was first seen, innermost first. */
static void add_caller(struct task_registry *registry, struct thread *thread,
		       const struct stamped_note *note)
{
	uint32_t site = site_returned_to(
		thread, note->note.a - thread->process->image->modules.items[0].bias);
	frame_list *callers = &thread->callers;

	if (site && !map_get(&registry->calls.sites.dropped, site)) {
		vector_reserve(callers, callers->count + 1);
		memmove(callers->items + 1, callers->items,
			callers->count++ * sizeof(callers->items[0]));
		callers->items[0] = record_key(note->note.b) | site_word(0, site);
	}
	if (!note->note.c && callers->count < MAX_CALLERS)
		return;
	drop_gated_callers(&registry->calls.sites, callers);

	struct task *task = callers->count ? thread_task(registry, thread, note->time) : NULL;

	if (task && !task->frames.count)
		calls_adopt(&registry->calls, task, callers, ORIGIN_UNDER_WAY);
	callers->count = 0;
}

static void unwind(struct task_registry *registry, struct thread *thread,
		   const struct stamped_note *note)
{
	struct task *task = thread_known_task(thread);

	if (task) {
		task->landing = (struct landing){ note->note.a, note->note.c, note->note.b };
		calls_land_when_due(&registry->calls, task, note->time);
	}
	/* A panic that its own function recovers unwinds no call. gccgo lands at each defer too. */
	if (task && !note->note.c && task->process->image->scheduler == RUNTIME_GC)
		task_write_event(task->writer, &(struct task_event){ .kind = EVENT_RECOVERY,
								     .time = note->time });
	/* Only the first: routine recoveries would use up the automatic snapshots. */
	if (thread->goid && !registry->has_recovered) {
		registry->has_recovered = true;
		registry->calls.incident = "a panic";
	}
}

void take_note(struct task_registry *registry, struct thread *thread,
	       const struct stamped_note *note)
{
	switch (note->type) {
	case NOTE_SWITCH:
	case NOTE_RESUME:
		switch_task(registry, thread, note);
		break;
	case NOTE_STALL:
		thread_take_stall_note(registry, thread, note);
		return;
	case NOTE_PLACE:
		take_place(registry, thread, note);
		return;
	case NOTE_UNWIND:
		unwind(registry, thread, note);
		break;
	case NOTE_FORK:
		remember_fork(registry, thread_known_task(thread), note->note.a);
		break;
	case NOTE_THREAD_EXIT:
		if (thread->own_task)
			thread->own_task->is_exiting = true;
		break;
	case NOTE_MAKE_CONTEXT:
		make_context(registry, thread->process, note->note.a, note->note.b);
		break;
	case NOTE_SET_CONTEXT:
		set_context(registry, thread, note);
		break;
	case NOTE_CALLER:
		add_caller(registry, thread, note);
		break;
	case NOTE_GOROUTINE_END:
		end_goroutine(registry, thread, note);
		break;
	default:
		if (note->note.a && thread->process->image->go)
			take_scheduler_note(registry, thread, note);
		if (!thread->place.lasts_until_switch)
			thread->place.goid = 0;
	}
	if (note->type != NOTE_CALLER && thread->process->image->go)
		thread_charge_hook(registry, thread, note->time);
	thread->last_word = site_word(RECORD_NOTE, note->type);
}
