/* Places the kernel's context switches and notices among the calls of each thread. */
#include "utils/recording/calls/kernel_log.h"

#include "utils/trace/filter/kernel_events.h"

/* A thread that makes no traced call for this many later starts is not told of its own. */
#define MOST_EARLY_NOTICES 4096

static struct thread_wait *next_wait(const struct kernel_log *log)
{
	return log->next_wait < log->waits.count ? &log->waits.items[log->next_wait] : NULL;
}

/* The middle, since the kernel's clock and the stamps may differ by a little. */
static uint64_t wait_due(const struct kernel_log *log)
{
	const struct thread_wait *wait = next_wait(log);

	return wait && wait->end ? wait->start + (wait->end - wait->start) / 2 : UINT64_MAX;
}

uint64_t kernel_log_due(const struct kernel_log *log)
{
	return MIN(wait_due(log), log->notices.count ? log->notices.items[0].time : UINT64_MAX);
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

static void write_wait(const struct kernel_log *log, struct task *task, uint64_t end,
		       bool is_unfinished)
{
	const struct thread_wait *wait = next_wait(log);

	if (!task || end <= MAX(wait->start, task->last_time))
		return;
	task_begin_wait(task, wait->is_preemption ? STATE_RUNNABLE : STATE_BLOCKED, wait->start,
			log->wait_reason);
	task_end_wait(task, end, is_unfinished);
}

void kernel_log_write(struct kernel_log *log, struct task *task, uint64_t time)
{
	for (; wait_due(log) < time; log->next_wait++) {
		write_notices(log, task, next_wait(log)->start);
		write_wait(log, task, MIN(next_wait(log)->end, time), false);
	}
	write_notices(log, task, time);
}

void kernel_log_skip(struct kernel_log *log, uint64_t time)
{
	while (wait_due(log) < time)
		log->next_wait++;
}

void kernel_log_finish(struct kernel_log *log, struct task *task, uint64_t time)
{
	kernel_log_write(log, task, time);
	if (next_wait(log) && task && task->frames.count)
		write_wait(log, task, time, true);
	log->waits.count = log->next_wait = 0;
}

static void forget_written_waits(struct kernel_log *log)
{
	log->waits.count -= log->next_wait;
	memmove(log->waits.items, log->waits.items + log->next_wait,
		log->waits.count * sizeof(struct thread_wait));
	log->next_wait = 0;
}

static void add_switch(struct kernel_log *log, const struct context_switch *change)
{
	if (log->next_wait)
		forget_written_waits(log);

	struct thread_wait *open =
		next_wait(log) && !vector_last(&log->waits)->end ? vector_last(&log->waits) : NULL;

	if (open && !change->is_out)
		open->end = change->time;
	/* Its end was lost. */
	if (open && change->is_out)
		log->waits.count--;
	if (change->is_out)
		vector_push(&log->waits,
			    (struct thread_wait){ .start = change->time,
						  .is_preemption = change->is_preemption });
}

static uint32_t text_of(struct trace_writer *writer, const struct task_change *change,
			enum kernel_event event)
{
	char *text = event == KERNEL_TASK_NAME
			     ? xasprintf("%s (comm=\"%s\")", kernel_event_name(event), change->name)
			     : xstrdup(kernel_event_name(event));
	uint32_t id = trace_add_text(writer, text);

	free(text);
	return id;
}

void kernel_logs_fill(const struct map *logs_by_tid, const struct switch_source *source,
		      uint8_t wanted_events, notice_list *early, struct trace_writer *writer)
{
	static const enum kernel_event events[] = { [TASK_BEGAN] = KERNEL_TASK_NEW,
						    [TASK_ENDED] = KERNEL_TASK_EXIT,
						    [TASK_RENAMED] = KERNEL_TASK_NAME };
	size_t kept = 0;

	vector_for_each(change, &source->switches) {
		struct kernel_log *log = map_get_pointer(logs_by_tid, change->tid);

		if (log)
			add_switch(log, change);
	}
	vector_for_each(change, &source->task_changes)
		if (wanted_events & events[change->kind])
			vector_push(early, (struct thread_notice){
						   change->time, change->tid,
						   text_of(writer, change, events[change->kind]) });
	for (size_t i = 0; i < early->count; i++) {
		struct thread_notice notice = early->items[i];
		struct kernel_log *log = map_get_pointer(logs_by_tid, notice.tid);

		if (log)
			vector_push(&log->notices, notice);
		else if (early->count - i <= MOST_EARLY_NOTICES)
			early->items[kept++] = notice;
	}
	early->count = kept;
}
