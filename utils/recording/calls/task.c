/* Follows a task from running to waiting and back. */
#include "utils/recording/calls/task.h"

#include "utils/base/clock.h"

/* A shorter system call did its work without blocking, and counts as running. */
#define SHORTEST_BLOCKING_SYSCALL (20 * NS_PER_US)

void task_end_wait(struct task *task, uint64_t time, bool is_unfinished)
{
	enum run_state state = task->state;

	if (state == STATE_RUNNING)
		return;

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
}

void task_begin_wait(struct task *task, enum run_state state, uint64_t time, uint32_t reason)
{
	task->state = state;
	task->wait_start = task->ready_time = time;
	task->wait = (struct wait_info){ .reason = reason };
}
