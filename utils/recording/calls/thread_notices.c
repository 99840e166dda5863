/* Places what the kernel says of a thread's start, name and end among its calls. */
#include "utils/recording/recorder/recorder.h"
#include "utils/trace/filter/kernel_events.h"

/* A thread that makes no traced call for this many later starts is not told of its own. */
#define MOST_EARLY_NOTICES 4096

static uint32_t text_of(struct recorder *recorder, const struct task_change *change,
			enum kernel_event event)
{
	char *text = event == KERNEL_TASK_NAME
			     ? xasprintf("%s (comm=\"%s\")", kernel_event_name(event), change->name)
			     : xstrdup(kernel_event_name(event));
	uint32_t id = trace_add_text(recorder->writer, text);

	free(text);
	return id;
}

void thread_notices_collect(struct recorder *recorder, const struct map *stream_of_tid)
{
	static const enum kernel_event events[] = { [TASK_BEGAN] = KERNEL_TASK_NEW,
						    [TASK_ENDED] = KERNEL_TASK_EXIT,
						    [TASK_RENAMED] = KERNEL_TASK_NAME };
	notice_list *early = &recorder->early_notices;
	size_t kept = 0;

	vector_for_each(change, &recorder->switches.task_changes)
		if (recorder->kernel_events & events[change->kind])
			vector_push(early, (struct thread_notice){ change->time, change->tid,
								   text_of(recorder, change,
									   events[change->kind]) });
	for (size_t i = 0; i < early->count; i++) {
		struct thread_notice notice = early->items[i];
		struct stream *stream = map_get_pointer(stream_of_tid, notice.tid);

		if (stream)
			vector_push(&stream->notices, notice);
		else if (early->count - i <= MOST_EARLY_NOTICES)
			early->items[kept++] = notice;
	}
	early->count = kept;
}

uint64_t thread_notices_due(const struct stream *stream)
{
	return stream->notices.count ? stream->notices.items[0].time : UINT64_MAX;
}

void thread_notices_write(struct stream *stream, uint64_t time)
{
	const struct task *task = stream->notices.count ? stream_known_task(stream) : NULL;
	notice_list *notices = &stream->notices;
	size_t done = 0;

	if (!task)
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
