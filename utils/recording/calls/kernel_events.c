/* Places the kernel's context switches among the calls of each thread. */
#include "utils/trace/filter/kernel_events.h"
#include "utils/recording/recorder/recorder.h"

static struct thread_wait *next_wait(const struct stream *stream)
{
	return stream->next_wait < stream->waits.count ? &stream->waits.items[stream->next_wait]
						       : NULL;
}

/* The middle, since the kernel's clock and the stamps may differ by a little. */
static uint64_t wait_due(const struct stream *stream)
{
	const struct thread_wait *wait = next_wait(stream);

	return wait && wait->end ? wait->start + (wait->end - wait->start) / 2 : UINT64_MAX;
}

uint64_t thread_waits_due(const struct stream *stream)
{
	return MIN(wait_due(stream), thread_notices_due(stream));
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
	for (; wait_due(stream) < time; stream->next_wait++) {
		thread_notices_write(stream, next_wait(stream)->start);
		write_wait(recorder, stream_known_task(stream), next_wait(stream),
			   MIN(next_wait(stream)->end, time), false);
	}
	thread_notices_write(stream, time);
}

void thread_waits_skip(const struct recorder *recorder, struct stream *stream, uint64_t from,
		       uint64_t until)
{
	thread_waits_write(recorder, stream, from);
	while (wait_due(stream) < until)
		stream->next_wait++;
}

/* True if its latest waits may be for an answer, which a record that is still unread will tell. */
static bool may_have_asked(const struct recorder *recorder, const struct stream *stream)
{
	const struct session *session = recorder->channel.session;

	return recorder->answerer.askers && stream->index < MAX_QUESTIONS &&
	       (session->questions.items[stream->index].turn % QUESTION_STATES != QUESTION_NONE ||
		stream_has_grown(recorder, stream));
}

void thread_waits_catch_up(const struct recorder *recorder, struct stream *stream)
{
	if (!may_have_asked(recorder, stream))
		thread_waits_write(recorder, stream, recorder->round_time);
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
	if (!recorder->switches.switches.count && !recorder->switches.task_changes.count &&
	    !recorder->early_notices.count)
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
	thread_notices_collect(recorder, &stream_of_tid);
	map_free(&stream_of_tid);
}

static void open_switches(struct recorder *recorder)
{
	struct buffer names = { 0 };

	recorder->switches.wants_task_changes = recorder->kernel_events & KERNEL_TASK_EVENTS;

	bool is_open = switches_open(&recorder->switches, recorder->pid);

	trace_set_fact(recorder->writer, SWITCHES_FACT,
		       is_open ? "recorded" : "not recorded (" SWITCHES_REFUSED ")");
	if (!is_open && recorder->kernel_events)
		planner_add_caveat(recorder->planner, "-E records nothing: " SWITCHES_REFUSED);
	for (const struct kernel_event_name *known = kernel_event_names; known->name; known++)
		if (known->event & recorder->kernel_events & KERNEL_TASK_EVENTS)
			buffer_printf(&names, "%s%s", names.size ? " " : "", known->name);
	if (is_open && names.size)
		trace_set_fact(recorder->writer, TASK_EVENTS_FACT, buffer_text(&names));
	buffer_free(&names);
}

void thread_waits_start(struct recorder *recorder)
{
	const struct installer *installer = &recorder->installer;
	const struct image *image = installer_image(installer, (uint32_t)installer->images.count);
	const struct filter *filter = recorder->options->trace.filter;

	if (recorder->has_tried_switches || !image || image->pid != recorder->pid)
		return;
	if (image->go && filter && filter_kernel_events(filter))
		planner_add_caveat(recorder->planner,
				   "-E records no events of the kernel in a Go program; each "
				   "goroutine's start and waits are shown instead");
	if (image->go)
		return;
	recorder->has_tried_switches = true;
	recorder->kernel_events = filter ? filter_kernel_events(filter) : 0;
	if (recorder->options->plan.events && !installer->untimed)
		open_switches(recorder);
	else if (recorder->kernel_events)
		planner_add_caveat(recorder->planner,
				   "-E records nothing, since it needs the times that --clock none "
				   "leaves out");
}
