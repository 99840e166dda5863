/* Places the kernel's context switches among the calls of each thread. */
#include "utils/record/state.h"

static struct thread_wait *next_wait(const struct stream *stream)
{
	return stream->next_wait < stream->waits.count ? &stream->waits.items[stream->next_wait]
						       : NULL;
}

/* The middle, since the kernel's clock and the stamps may differ by a little. */
uint64_t thread_waits_due(const struct stream *stream)
{
	const struct thread_wait *wait = next_wait(stream);

	return wait && wait->end ? wait->start + (wait->end - wait->start) / 2 : UINT64_MAX;
}

static void write_wait(const struct recorder *recorder, struct task *task,
		       const struct thread_wait *wait, uint64_t end, bool is_unfinished)
{
	if (!task || end <= MAX(wait->start, task->last_time))
		return;
	task_begin_wait(task, wait->is_preemption ? STATE_RUNNABLE : STATE_BLOCKED, wait->start,
			recorder->texts.schedule);
	task_end_wait(task, end, is_unfinished);
}

void thread_waits_write(const struct recorder *recorder, struct stream *stream, uint64_t time)
{
	for (; thread_waits_due(stream) < time; stream->next_wait++)
		write_wait(recorder, stream_known_task(stream), next_wait(stream),
			   MIN(next_wait(stream)->end, time), false);
}

void thread_waits_finish(const struct recorder *recorder, struct stream *stream, uint64_t time)
{
	const struct task *task = stream_known_task(stream);

	thread_waits_write(recorder, stream, time);
	if (next_wait(stream) && task && task->frames.count)
		write_wait(recorder, stream_known_task(stream), next_wait(stream), time, true);
	stream->waits.count = stream->next_wait = 0;
}

static void add_switch(struct stream *stream, const struct context_switch *change)
{
	struct thread_wait *open = next_wait(stream) && !vector_last(&stream->waits)->end
					   ? vector_last(&stream->waits)
					   : NULL;

	if (open && !change->is_out)
		open->end = change->time;
	/* Its end was lost. */
	if (open && change->is_out)
		stream->waits.count--;
	if (change->is_out)
		vector_push(&stream->waits,
			    (struct thread_wait){ .start = change->time,
						  .is_preemption = change->is_preemption });
}

void thread_waits_collect(struct recorder *recorder)
{
	struct map stream_of_tid = { 0 };

	switches_read(&recorder->switches);
	if (!recorder->switches.switches.count)
		return;
	vector_for_each(item, &recorder->streams) {
		struct stream *stream = *item;
		const struct image *image =
			installer_image(&recorder->installer, stream->header.image);

		if (stream->header.outer || !image || image->go ||
		    stream->header.pid_namespace != recorder->pid_namespace)
			continue;
		map_put_pointer(&stream_of_tid, stream->header.tid, stream);
		if (stream->next_wait) {
			stream->waits.count -= stream->next_wait;
			memmove(stream->waits.items, stream->waits.items + stream->next_wait,
				stream->waits.count * sizeof(struct thread_wait));
			stream->next_wait = 0;
		}
	}
	vector_for_each(change, &recorder->switches.switches) {
		struct stream *stream = map_get_pointer(&stream_of_tid, change->tid);

		if (stream)
			add_switch(stream, change);
	}
	map_free(&stream_of_tid);
}

void thread_waits_start(struct recorder *recorder)
{
	const struct installer *installer = &recorder->installer;
	const struct image *image = installer_image(installer, (uint32_t)installer->images.count);

	if (recorder->has_tried_switches || !image || image->go || image->pid != recorder->pid)
		return;
	recorder->has_tried_switches = true;
	if (recorder->options->plan.events && !installer->untimed)
		trace_set_fact(recorder->writer, "context switches",
			       switches_open(&recorder->switches, recorder->pid)
				       ? "recorded"
				       : "not recorded (perf_event is not allowed; see "
					 "kernel.perf_event_paranoid)");
}
