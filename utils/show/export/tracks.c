/* Lays a trace out as tracks of nested slices with arrows between them. */
#include "utils/show/export/tracks.h"

#include "utils/show/analysis/visit.h"
#include "utils/show/export/thread_ids.h"
#include "utils/show/text/events.h"
#include "utils/show/text/tasks.h"

/*
 * Perfetto drops a slice that has 255 around it, and then takes its end for another's. Deeper calls
 * go on further tracks, so nothing is lost. The rest of the room is for waits and marks.
 */
enum {
	CALLS_PER_TRACK = 250
};

struct lane {
	struct track track; /* zeros until something is shown on it */
	VECTOR(uint32_t) deeper_tids;
	size_t open_calls;
	uint64_t free_from; /* the time of its last slice's last edge */
	uint64_t start_arrow;
};

struct layout {
	struct view *view;
	const struct track_format *format;
	void *state;
	struct lane *lanes;    /* by task */
	struct map pause_tids; /* by pid */
	struct thread_ids ids;
	struct details details;
	struct buffer name;
	uint64_t arrows;
	bool has_deeper_tracks;
};

static void add_slice(const struct layout *layout, struct track track, struct slice slice)
{
	layout->format->slice(layout->state, track, &slice);
}

/* After an exec, a process has the name of the program that it ended as. */
static void name_processes(struct layout *layout)
{
	const struct trace *trace = layout->view->trace;
	struct map last_images = { 0 }; /* by pid */

	for (uint32_t id = 1; id <= trace_summary(trace)->processes; id++)
		map_put(&last_images, trace_process(trace, id)->pid, id);
	map_for_each(entry, &last_images)
		layout->format->process(
			layout->state, entry->key,
			file_base_name(trace_process(trace, entry->value)->executable));
	map_free(&last_images);
}

static void open_lane(struct layout *layout, struct lane *lane, const struct step *step)
{
	struct view *view = layout->view;
	const struct trace_task *task = trace_task(view->trace, step->task);
	struct task_stats stats = { .first_function = step->call.function };

	lane->track =
		(struct track){ task->pid, thread_id_take(&layout->ids, view->trace, step->task) };
	layout->name.size = 0;
	buffer_printf(&layout->name, "%s: %s", task_label(view->trace, step->task).text,
		      task_name(view, step->task, &stats));
	layout->format->track(layout->state, lane->track, buffer_text(&layout->name),
			      task->info.kind == TASK_THREAD && lane->track.tid == task->info.tid);
	if (!lane->start_arrow)
		return;

	bool is_wait = step->kind != STEP_ENTRY && step->event.kind == EVENT_WAIT;
	uint64_t stamp = step->kind == STEP_ENTRY ? step->call.start : step->event.time;
	uint64_t time = is_wait ? wait_start(&step->event) : stamp;

	lane->free_from = MAX(lane->free_from, time);
	add_slice(layout, lane->track,
		  (struct slice){ "start", "start", lane->free_from, lane->free_from,
				  .arrow_to = lane->start_arrow });
}

/* Returns the arrow that leaves the waker, or 0 if the filters show nothing of that task. */
static uint64_t mark_waker(struct layout *layout, const struct wait_info *wait, uint64_t time)
{
	if (wait->cause != WAKE_TASK || wait->waker > trace_summary(layout->view->trace)->tasks ||
	    !layout->lanes[wait->waker].track.tid)
		return 0;
	add_slice(layout, layout->lanes[wait->waker].track,
		  (struct slice){ "wake", "wake", time, time, .arrow_from = ++layout->arrows });
	return layout->arrows;
}

static void add_wait(struct layout *layout, struct lane *lane, const struct task_event *event)
{
	const char *reason = event_name(layout->view, event);
	uint64_t start = MAX(lane->free_from, wait_start(event));
	uint64_t woken = MAX(start, wait_woken(event));
	uint64_t end = MAX(woken, event->time);
	struct slice first = { reason, "wait", start, woken, .details = &layout->details };

	if (!event->wait.blocked) {
		first.category = "runnable";
		first.end = end;
	}
	add_slice(layout, lane->track, first);
	if (first.end < end)
		add_slice(layout, lane->track,
			  (struct slice){ "runnable", "runnable", woken, .end = end });
	lane->free_from = end;

	uint64_t arrow = mark_waker(layout, &event->wait, woken);

	if (arrow)
		add_slice(layout, lane->track,
			  (struct slice){ "woken", "wake", end, end, .arrow_to = arrow });
}

/* On a track of their own, for they need not nest with the calls of the task that made them. */
static void add_pause(struct layout *layout, const struct step *step)
{
	const struct task_event *event = &step->event;
	uint32_t pid = trace_task(layout->view->trace, step->task)->pid;
	struct track track = { pid, map_get(&layout->pause_tids, pid) };

	if (!track.tid) {
		track.tid = thread_id_take_spare(&layout->ids);
		map_put(&layout->pause_tids, pid, track.tid);
		layout->format->track(layout->state, track, "stop the world", false);
	}
	add_slice(layout, track,
		  (struct slice){ event_name(layout->view, event), "pause", pause_start(event),
				  .end = event->time });
}

static void add_mark(struct layout *layout, struct lane *lane, const struct task_event *event)
{
	uint64_t time = lane->free_from = MAX(lane->free_from, event->time);
	struct slice mark = {
		event_name(layout->view, event), "lost", time, time, &layout->details, 0, 0
	};

	if (event->kind == EVENT_GAUGE || event->kind == EVENT_NOTICE)
		mark.category = "event";
	if (event->kind == EVENT_CREATE) {
		mark.category = "start";
		if (event->child <= trace_summary(layout->view->trace)->tasks &&
		    !layout->lanes[event->child].track.tid)
			mark.arrow_from = layout->lanes[event->child].start_arrow =
				++layout->arrows;
	}
	add_slice(layout, lane->track, mark);
}

static void add_event(struct layout *layout, struct lane *lane, const struct task_event *event)
{
	details_of_event(&layout->details, layout->view, event);
	if (event->kind == EVENT_WAIT)
		add_wait(layout, lane, event);
	else
		add_mark(layout, lane, event);
}

static struct track deeper_track(struct layout *layout, struct lane *lane, uint32_t task)
{
	size_t index = lane->open_calls / CALLS_PER_TRACK - 1;

	if (index < lane->deeper_tids.count)
		return (struct track){ lane->track.pid, lane->deeper_tids.items[index] };

	struct track track = { lane->track.pid, thread_id_take_spare(&layout->ids) };

	vector_push(&lane->deeper_tids, track.tid);
	layout->name.size = 0;
	buffer_printf(&layout->name, "%s, from depth %zu",
		      task_label(layout->view->trace, task).text, lane->open_calls);
	layout->format->track(layout->state, track, buffer_text(&layout->name), false);
	layout->has_deeper_tracks = true;
	return track;
}

/* For a call that lies within the lane's open calls. */
static inline struct track call_track(struct layout *layout, struct lane *lane, uint32_t task)
{
	return likely(lane->open_calls < CALLS_PER_TRACK) ? lane->track
							  : deeper_track(layout, lane, task);
}

static inline void add_step(struct layout *layout, const struct step *step)
{
	struct lane *lane = &layout->lanes[step->task];
	const struct call *call = &step->call;

	if (unlikely(step->kind == STEP_EVENT)) {
		if (event_is_clutter(layout->view, step, lane->track.tid))
			return;
		if (step->event.kind == EVENT_PAUSE) {
			add_pause(layout, step);
			return;
		}
	}
	if (unlikely(!lane->track.tid))
		open_lane(layout, lane, step);
	if (step->kind == STEP_ENTRY) {
		bool has_details = call_has_details(layout->view, call);

		if (has_details)
			details_of_call(&layout->details, layout->view, call);
		lane->free_from = MAX(lane->free_from, call->start);
		layout->format->enter(layout->state, call_track(layout, lane, step->task),
				      lane->free_from, call->function,
				      has_details ? &layout->details : NULL);
		lane->open_calls++;
	} else if (step->kind == STEP_EXIT) {
		lane->free_from = MAX(lane->free_from, call->end);
		lane->open_calls--;
		layout->format->leave(layout->state, call_track(layout, lane, step->task),
				      lane->free_from, call->function);
	} else {
		add_event(layout, lane, &step->event);
	}
}

void tracks_write(struct view *view, const struct track_format *format, void *state)
{
	struct layout layout = {
		.view = view,
		.format = format,
		.state = state,
		.lanes =
			xcalloc((size_t)trace_summary(view->trace)->tasks + 1, sizeof(struct lane)),
	};
	struct trace_walk *walk = trace_walk_begin(view->trace, &(struct walk_options){ 0 });

	name_processes(&layout);
	for (const struct step *step; !view->out->is_closed && (step = trace_walk_next(walk));)
		add_step(&layout, step);
	trace_walk_end(walk);
	if (layout.has_deeper_tracks)
		view_note(view,
			  "Perfetto cannot nest slices deeply, so a stack continues on a further "
			  "track after every %d calls",
			  CALLS_PER_TRACK);
	for (size_t task = 0; task <= trace_summary(view->trace)->tasks; task++)
		vector_free(&layout.lanes[task].deeper_tids);
	free(layout.lanes);
	map_free(&layout.pause_tids);
	thread_ids_free(&layout.ids);
	buffer_free(&layout.details.texts);
	buffer_free(&layout.name);
}
