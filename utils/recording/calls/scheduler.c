/* Joins the scheduler's notes on a goroutine, which come from several threads, into whole waits. */
#include "utils/recording/calls/scheduler.h"

#include "utils/program/go/runtime_names.h"
#include "utils/recording/calls/causes.h"
#include "utils/recording/calls/locations.h"
#include "utils/recording/calls/sockets.h"

static const char *wait_reason_name(const struct process *process, uint64_t reason)
{
	const text_list *names = &process->image->go->wait_reasons;

	if (reason == PARK_FOR_COROUTINE)
		return "coroutine";
	return reason < names->count && names->items[reason][0] ? names->items[reason] : "waiting";
}

uint32_t text_of_wait_reason(struct task_registry *registry, struct process *process,
			     uint64_t reason)
{
	if (!process->reason_texts[reason])
		process->reason_texts[reason] = trace_add_text(registry->calls.sites.writer,
							       wait_reason_name(process, reason));
	return process->reason_texts[reason];
}

static struct task *goroutine(struct task_registry *registry, struct thread *thread, uint64_t goid,
			      uint64_t time)
{
	return process_goroutine(registry, thread->process, goid, thread->origin.tid, time);
}

static uint32_t present_function(struct task_registry *registry, const struct thread *thread,
				 const struct task *task)
{
	return thread->place.goid == task->id ? thread->place.function
					      : innermost_function(&registry->calls.sites, task);
}

static void create(struct task_registry *registry, struct thread *thread,
		   const struct stamped_note *note)
{
	struct process *process = thread->process;
	bool is_from_timer = note->note.d & CREATED_BY_TIMER;
	bool is_parked = note->note.d & CREATED_PARKED;
	struct cause timer = is_from_timer
				     ? cause_of(process, note->note.d & ~(uint64_t)CREATE_FLAGS)
				     : (struct cause){ 0 };
	struct task *parent = thread->goid && !is_from_timer
				      ? thread_task(registry, thread, thread->switch_time)
				      : NULL;
	struct task_info info = {
		.kind = TASK_GOROUTINE,
		.tid = thread->origin.tid,
		.goid = note->note.a,
		.start = note->time,
		.parent = parent ? task_writer_id(parent->writer) : timer.task,
		.is_from_timer = is_from_timer,
		.timer_set = timer.time,
		.parent_call = parent ? present_function(registry, thread, parent) : timer.function,
		.created_at = parent ? location_of_go_statement(&registry->calls.sites, process,
								note->note.b)
				     : 0
	};

	if (map_get(&process->tasks, info.goid))
		return;
	info.start_function =
		location_of_start(&registry->calls.sites, process, note->note.c, &info.is_system);

	struct task *child = task_begin(registry, process, info);

	if (timer.is_inside)
		task_follow(child->writer);
	child->wait_reason = is_parked ? PARK_FOR_COROUTINE : 0;
	if (is_parked)
		task_begin_wait(child, STATE_BLOCKED, note->time,
				text_of_wait_reason(registry, process, PARK_FOR_COROUTINE));
	else
		task_begin_wait(child, STATE_RUNNABLE, note->time, registry->texts.starting);
	if (parent)
		task_write_event(parent->writer,
				 &(struct task_event){ .kind = EVENT_CREATE,
						       .time = note->time,
						       .child = task_writer_id(child->writer) });
}

static enum wake_cause cause_of_wake(const char *reason, const struct task *waker,
				     bool is_singled_out)
{
	/* The poller wakes goroutines in lists, on whichever thread happens to ask it. */
	if (!is_singled_out && go_wait_is_for_network(reason))
		return WAKE_NETWORK;
	if (waker)
		return waker->is_system ? WAKE_RUNTIME : WAKE_TASK;
	return go_wait_may_time_out(reason) ? WAKE_TIMER : WAKE_RUNTIME;
}

static void wake(struct task_registry *registry, struct thread *thread, struct task *task,
		 const struct stamped_note *note)
{
	/* The collector stops a goroutine without parking it, and readies it afterwards. */
	if (task_is_on_thread(task)) {
		task_begin_wait(task, STATE_RUNNABLE, note->time, registry->texts.preempted);
		return;
	}
	/* A coroutine may be readied twice, and the second note names who did it. */
	if (task->state == STATE_RUNNABLE && task->wait_reason != PARK_FOR_COROUTINE)
		return;

	bool has_waker_ended = note->note.b && note->note.b == thread->last_ended.goid;
	struct task *waker = note->note.b && note->note.b != task->id && !has_waker_ended
				     ? goroutine(registry, thread, note->note.b, note->time)
				     : NULL;

	task->state = STATE_RUNNABLE;
	task->ready_time = note->time;
	task->wait.cause = cause_of_wake(wait_reason_name(thread->process, task->wait_reason),
					 waker, note->note.c);
	if (waker && task->wait.cause == WAKE_TASK) {
		task->wait.waker = task_writer_id(waker->writer);
		task->wait.waker_call = present_function(registry, thread, waker);
	} else if (has_waker_ended && thread->last_ended.task) {
		task->wait.cause = WAKE_TASK;
		task->wait.waker = thread->last_ended.task;
	}
}

/* A goroutine that was woken but lost its lock parks again, maybe on another thread. */
static uint64_t lock_of(const struct process *process, struct task *task, uint64_t last_asked_for)
{
	if (!go_wait_is_for_lock(wait_reason_name(process, task->wait_reason)))
		return 0;
	if (last_asked_for)
		task->last_lock = last_asked_for;
	return task->last_lock;
}

static void note_world(struct task_registry *registry, struct task *task,
		       const struct stamped_note *note)
{
	struct process *process = task->process;

	if (!note->note.b && process->world_stopped_at)
		task_write_event(
			task->writer,
			&(struct task_event){
				.kind = EVENT_PAUSE,
				.time = note->time,
				.pause = { note->time - MIN(process->world_stopped_at, note->time),
					   registry->texts.world } });
	process->world_stopped_at = note->note.b ? note->time : 0;
}

/* `caller` is where the goroutine will go on, or 0. */
static enum go_call_out kind_of_call_out(struct process *process, uint64_t caller)
{
	const struct loaded_module *program = &process->image->modules.items[0];

	if (!caller || process->image->scheduler != RUNTIME_GC)
		return GO_CALLS_KERNEL;
	if (!map_get(&process->call_outs, caller)) {
		const struct code_function *function =
			binary_function_at(program->file->binary, caller - program->bias);

		map_put(&process->call_outs, caller,
			function ? go_call_out_from(function->symbol) : GO_CALLS_KERNEL);
	}
	return (enum go_call_out)map_get(&process->call_outs, caller);
}

static void note_system_call(struct task_registry *registry, struct thread *thread,
			     struct task *task, const struct stamped_note *note)
{
	/* The times that it was blocked have been written, one by one. */
	if (task->state == STATE_IN_SYSCALL && thread->kernel_log.sees_switches)
		task->state = STATE_RUNNING;
	if (task->is_between_callbacks && note->time < task->wait_start + SHORTEST_BLOCKING_SYSCALL)
		task->state = STATE_RUNNING;
	task_end_wait(task, note->time, false);
	thread_runs(thread, task);
	task->is_between_callbacks = false;
	if (!note->note.b)
		return;

	enum go_call_out kind = kind_of_call_out(thread->process, note->note.c);

	task->is_between_callbacks = kind == GO_RETURNS_TO_C;
	if (task->is_between_callbacks)
		task_begin_wait(task, STATE_BLOCKED, note->time, registry->texts.between_callbacks);
	else
		task_begin_wait(task, kind == GO_CALLS_C ? STATE_IN_C : STATE_IN_SYSCALL,
				note->time, registry->texts.syscall);
}

static void park(struct task_registry *registry, struct task *task, const struct stamped_note *note)
{
	struct process *process = task->process;

	task->wait_reason = (uint16_t)MIN(note->note.b, PARK_FOR_COROUTINE);
	task_begin_wait(task, STATE_BLOCKED, note->time,
			text_of_wait_reason(registry, process, task->wait_reason));
	task->wait.object = note->note.d ? lock_of(process, task, note->note.c) : note->note.c;
	if (task->peer && go_wait_is_for_network(wait_reason_name(process, task->wait_reason)))
		task->wait.peer = task->peer;
	locate_park(&registry->calls.sites, task, &note->extra->place);
}

static void note_assist(const struct task_registry *registry, struct task *task,
			const struct stamped_note *note)
{
	if (!note->note.b && task->assist_start && registry->is_timed)
		task_write_event(
			task->writer,
			&(struct task_event){ EVENT_ASSIST, note->time,
					      .assist_time = note->time -
							     MIN(task->assist_start, note->time) });
	task->assist_start = note->note.b ? note->time : 0;
}

static void note_request(struct task_registry *registry, struct task *task,
			 const struct stamped_note *note)
{
	if (!note->note.c) {
		cause_remember(registry, task, note);
		return;
	}

	struct cause request = cause_of(task->process, note->note.b);

	task->asker = request.task;
	task->asked = request.time;
}

void take_scheduler_note(struct task_registry *registry, struct thread *thread,
			 const struct stamped_note *note)
{
	if (note->type == NOTE_CREATE) {
		create(registry, thread, note);
		return;
	}

	struct task *task = goroutine(registry, thread, note->note.a, note->time);

	if (note->type == NOTE_PARK) {
		park(registry, task, note);
	} else if (note->type == NOTE_READY) {
		wake(registry, thread, task, note);
	} else if (note->type == NOTE_YIELD) {
		task_begin_wait(task, STATE_RUNNABLE, note->time, registry->texts.preempted);
	} else if (note->type == NOTE_STILL_RUNNING) {
		task->state = STATE_RUNNING;
	} else if (note->type == NOTE_SYSCALL) {
		note_system_call(registry, thread, task, note);
	} else if (note->type == NOTE_WORLD) {
		note_world(registry, task, note);
	} else if (note->type == NOTE_ASSIST) {
		note_assist(registry, task, note);
	} else if (note->type == NOTE_TIMER) {
		cause_remember(registry, task, note);
	} else if (note->type == NOTE_REQUEST) {
		note_request(registry, task, note);
	} else if (note->type == NOTE_SOCKET) {
		take_socket_note(registry, task, note);
	} else if (note->type == NOTE_TRANSFER) {
		take_transfer_note(registry, task, note);
	}
}
