/* Follows a task from running to waiting and back. */
#include "utils/recording/calls/task.h"

void task_end_wait(struct task *task, uint64_t time, bool is_unfinished)
{
	enum run_state state = task->state;

	if (state == STATE_RUNNING || state == STATE_IN_C) {
		task->state = STATE_RUNNING;
		return;
	}

	struct task_event event = { .kind = EVENT_WAIT,
				    .time = MAX(time, task->wait_start),
				    .wait = task->wait };
	uint64_t start = MIN(MAX(task->wait_start, task->last_time), event.time);
	uint64_t ready = state == STATE_RUNNABLE ? MIN(MAX(task->ready_time, start), event.time)
						 : event.time;

	task->state = STATE_RUNNING;
	event.wait.blocked = ready - start;
	event.wait.runnable = event.time - ready;
	event.wait.unfinished = is_unfinished;
	event.wait.is_preemption = wait_shows_preemption(&event.wait);
	if (state == STATE_IN_SYSCALL && event.wait.blocked < SHORTEST_BLOCKING_SYSCALL)
		return;
	task_write_event(task->writer, &event);
	task->last_time = event.time;
	task->has_standing_wait = false;
}

void task_write_wait(struct task *task, uint64_t start, uint64_t end, struct wait_info wait,
		     bool is_runnable)
{
	start = MAX(start, task->last_time);
	if (end <= start)
		return;
	*(is_runnable ? &wait.runnable : &wait.blocked) = end - start;
	wait.is_preemption = is_runnable;
	task_write_event(task->writer, &(struct task_event){ EVENT_WAIT, end, .wait = wait });
	task->last_time = end;
	task->has_standing_wait = false;
}

void task_write_standing_wait(struct task *task, uint64_t start, uint64_t now,
			      struct wait_info wait)
{
	wait.blocked = now - MIN(MAX(start, task->last_time), now);
	task_write_event(task->writer, &(struct task_event){ EVENT_STANDING, now, .wait = wait });
	task->has_standing_wait = true;
}

void task_begin_wait(struct task *task, enum run_state state, uint64_t time, uint32_t reason)
{
	task->state = state;
	task->wait_start = task->ready_time = time;
	task->wait = (struct wait_info){ .reason = reason };
}
