/* Tells a thread's task when it was switched out, sampled or held by tracer. */
#include "utils/recording/calls/thread_time.h"

#include "utils/recording/calls/locations.h"

/*
 * The end of a process wakes its threads, which is no end to their system calls' waits. So the last
 * of those stay unwritten for this long.
 */
#define TIME_TO_END_A_PROCESS (100 * NS_PER_MS)

/* An event for each hook would double a trace. A prime, so that no cycle of hooks is missed. */
#define HOOKS_PER_EVENT 17

/* The task whose time the thread's is; NULL while that is the scheduler's. */
static struct task *running_task(const struct thread *thread)
{
	if (!thread->process->image->go)
		return thread_known_task(thread);

	struct task *task = map_get_pointer(&thread->process->tasks, thread->running_goid);

	return task && task->host == thread->origin.tid && task_is_on_thread(task) ? task : NULL;
}

static void write_notices(struct kernel_log *log, const struct task *task, uint64_t time)
{
	notice_list *notices = &log->notices;
	size_t done = 0;

	if (!task || !notices->count)
		return;
	for (; done < notices->count && notices->items[done].time < time; done++)
		task_write_event(task->writer,
				 &(struct task_event){
					 .kind = EVENT_NOTICE,
					 .time = MAX(notices->items[done].time, task->last_time),
					 .notice = notices->items[done].text });
	notices->count -= done;
	memmove(notices->items, notices->items + done, notices->count * sizeof(*notices->items));
}

static struct wait_info wait_of(const struct task_registry *registry, const struct task *task,
				const struct log_item *item)
{
	if (item->kind == MOMENT_BLOCKED && task->state != STATE_RUNNING)
		return (struct wait_info){ .reason = registry->texts.syscall };
	return (struct wait_info){ .reason = registry->texts.schedule,
				   .hold = item->is_throttled ? HOLD_QUOTA : HOLD_KERNEL };
}

static void write_switched_out(struct task_registry *registry, struct task *task,
			       const struct log_item *item, uint64_t time)
{
	uint64_t released = item->start + item->held;

	task_write_wait(task, item->start, MIN(released, time),
			(struct wait_info){ .reason = registry->texts.stall, .hold = HOLD_TRACER },
			false);
	task_write_wait(task, released, MIN(item->end, time), wait_of(registry, task, item),
			item->kind == MOMENT_PREEMPTED);
	registry->stalls.count += item->held > 0;
	registry->stalls.time += item->held;
}

/* Behind a closed gate probes run that leave no record, and so are no call's cost. */
static bool may_be_gated(const struct task_registry *registry, const struct task *task)
{
	return registry->calls.sites.planner->has_gates && (!task || !task->frames.count);
}

static void take_sample(struct task_registry *registry, struct thread *thread, struct task *task,
			const struct log_item *item)
{
	struct process *process = thread->process;
	const struct image *image = process->newest_image;
	struct probe_meter *meter = &registry->meter;
	uint64_t pc = image_program_address(image, item->pc);

	if (item->pc && !pc) {
		meter->probe_samples++;
		if (!may_be_gated(registry, task) &&
		    (task || record_kind(thread->last_word) != RECORD_NOTE))
			tallies_add_probe_sample(&meter->tallies, thread->last_word);
		return;
	}
	if (!may_be_gated(registry, task))
		tallies_add_program_sample(&meter->tallies, task, thread->last_word,
					   !thread->is_sampled);
	thread->is_sampled = true;
	/* Without events it is not known when a goroutine leaves its thread. */
	if (!task || !registry->calls.sites.planner->options.events)
		return;

	struct task_event event = { EVENT_SAMPLE, MAX(item->start, task->last_time),
				    .sample = location_of_sample(&registry->calls.sites, process,
								 image, pc) };

	event.sample.in_kernel = item->kind == MOMENT_SAMPLED_IN_KERNEL;
	task_write_event(task->writer, &event);
	task->last_time = event.time;
	meter->task_samples++;
}

void thread_time_write(struct task_registry *registry, struct thread *thread, uint64_t time)
{
	struct kernel_log *log = &thread->kernel_log;
	struct task *task = running_task(thread);

	if (thread->stall_start)
		kernel_log_skip(log, time);
	for (const struct log_item *item; log_item_due(item = kernel_log_next(log)) < time;
	     log->next++) {
		write_notices(log, task, item->start);
		if (is_sample(item))
			take_sample(registry, thread, task, item);
		else if (task)
			write_switched_out(registry, task, item, time);
	}
	write_notices(log, task, time);
}

void thread_time_catch_up(struct task_registry *registry, struct thread *thread, uint64_t now)
{
	const struct task *task = running_task(thread);
	const struct log_item *next = kernel_log_next(&thread->kernel_log);

	if (!task || task->state == STATE_RUNNING)
		thread_time_write(registry, thread, now);
	while (task && task->state != STATE_RUNNING && next && next->end &&
	       next->end + TIME_TO_END_A_PROCESS < now) {
		thread_time_write(registry, thread, next->end + 1);
		next = kernel_log_next(&thread->kernel_log);
	}
}

/* The longest time that the thread was blocked since it last ran outside the kernel; or NULL. */
static const struct log_item *last_long_block(const struct kernel_log *log, uint64_t time)
{
	const struct log_item *longest = NULL;
	uint64_t length = 0;

	for (size_t i = log->items.count; i-- > log->next;) {
		const struct log_item *item = &log->items.items[i];
		uint64_t end = item->end ? MIN(item->end, time) : time;

		if (item->kind == MOMENT_SAMPLED && item->start < time)
			break;
		if (item->kind == MOMENT_BLOCKED && end > item->start + length) {
			longest = item;
			length = end - item->start;
		}
	}
	return longest;
}

static void end_stall(struct task_registry *registry, struct thread *thread, uint64_t time)
{
	struct task *task = running_task(thread);

	registry->stalls.count++;
	registry->stalls.time += time - MIN(thread->stall_start, time);
	registry->stalls.longest =
		MAX(registry->stalls.longest, time - MIN(thread->stall_start, time));
	thread->last_stall = (struct period_of_stall){ thread->stall_start, time };
	thread->stall_start = 0;
	if (!task)
		return;
	/* Unless the kernel tells otherwise, all of a system call would count as a wait. */
	if (task->state == STATE_IN_SYSCALL && !thread->kernel_log.sees_switches) {
		task_end_wait(task, thread->last_stall.start, false);
		task_begin_wait(task, STATE_IN_SYSCALL, time, registry->texts.syscall);
	}
	task_write_wait(task, thread->last_stall.start, time,
			(struct wait_info){ .reason = registry->texts.stall, .hold = HOLD_TRACER },
			false);
}

void thread_time_finish(struct task_registry *registry, struct thread *thread, uint64_t time)
{
	struct kernel_log *log = &thread->kernel_log;
	struct task *task = running_task(thread);
	bool is_in_call_out = task && task->state != STATE_RUNNING && log->sees_switches;
	const struct log_item *last = is_in_call_out ? last_long_block(log, time) : NULL;

	thread_time_write(registry, thread, last ? last->start + 1 : time);
	if (thread->stall_start)
		end_stall(registry, thread, time);
	if (!is_in_call_out && task && task->frames.count)
		last = kernel_log_next(log);
	if (last && !is_sample(last)) {
		struct wait_info wait = wait_of(registry, task, last);

		wait.unfinished = true;
		task_write_wait(task, last->start, time, wait, last->kind == MOMENT_PREEMPTED);
	}
	if (is_in_call_out)
		task->state = STATE_RUNNING;
	log->items.count = log->next = 0;
}

void thread_time_write_standing(struct task_registry *registry, struct thread *thread,
				uint64_t since, uint64_t now)
{
	const struct log_item *item = kernel_log_next(&thread->kernel_log);
	struct task *task = running_task(thread);

	if (task && !task->has_standing_wait && !thread->stall_start && item && !item->end &&
	    item->kind == MOMENT_BLOCKED && item->start < since)
		task_write_standing_wait(task, item->start, now, wait_of(registry, task, item));
}

void thread_take_stall_note(struct task_registry *registry, struct thread *thread,
			    const struct stamped_note *note)
{
	if (note->note.a)
		thread->stall_start = note->time;
	else if (thread->stall_start)
		end_stall(registry, thread, note->time);
}

void thread_resume_task(struct task_registry *registry, struct thread *thread, struct task *task,
			uint64_t time)
{
	struct period_of_stall stall = thread->last_stall;

	if (likely(time > stall.end)) {
		task_end_wait(task, time, false);
		return;
	}
	task_end_wait(task, MIN(time, stall.start), false);
	task_write_wait(task, stall.start, stall.end,
			(struct wait_info){ .reason = registry->texts.stall, .hold = HOLD_TRACER },
			false);
}

void thread_charge_hook(struct task_registry *registry, struct thread *thread, uint64_t time)
{
	struct task *task = registry->is_timed ? running_task(thread) : NULL;

	if (!task || may_be_gated(registry, task))
		return;
	registry->meter.tallies.hooks++;
	if (++task->unpaid_hooks < HOOKS_PER_EVENT)
		return;
	task->unpaid_hooks = 0;
	task->last_time = MAX(time, task->last_time);
	task_write_event(task->writer, &(struct task_event){ EVENT_COST, task->last_time,
							     .cost.hooks = HOOKS_PER_EVENT });
}
