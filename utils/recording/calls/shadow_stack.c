/* Keeps each task's shadow stack, and turns entry and exit records into well-nested calls. */
#include "utils/recording/recorder/recorder.h"

static const struct bytes no_values;

static uint64_t frame_of(uint64_t word)
{
	return word & ~(uint64_t)RECORD_KIND_MASK;
}

static uint64_t top_frame(const struct task *task)
{
	return *vector_last(&task->frames);
}

static bool is_dropped(const struct recorder *recorder, uint64_t word)
{
	return map_get(&recorder->dropped_sites, record_id(word));
}

uint32_t innermost_function(struct recorder *recorder, const struct task *task)
{
	for (size_t depth = task->frames.count; depth > 0; depth--)
		if (site_of_word(recorder, task->frames.items[depth - 1])->kind == SITE_FUNCTION)
			return function_of_site(recorder, record_id(task->frames.items[depth - 1]));
	return 0;
}

static void enter(struct recorder *recorder, struct task *task, uint64_t time, uint64_t frame,
		  enum call_origin origin, struct bytes args)
{
	uint32_t function = function_of_site(recorder, record_id(frame));
	const struct function_state *state = &recorder->functions.items[function];

	task_enter(task->writer, time, function, origin, args);
	vector_push(&task->frames, frame);
	if (state->gauges)
		gauges_enter(task, time, state->gauges, origin);
	if (origin == ORIGIN_ENTERED && (state->observed_name || state->snapshot_limit)) {
		vector_push(&task->observed,
			    (struct observed_frame){ .depth = task->frames.count, .start = time });
		buffer_add(&vector_last(&task->observed)->args, args.data, args.size);
	}
}

static void observe(struct recorder *recorder, struct task *task, uint64_t time, enum call_exit how,
		    struct bytes results)
{
	struct observed_frame *frame = &task->observed.items[--task->observed.count];
	const struct call_observer *observer = recorder->options->observer;
	struct live_call call = { .function =
					  function_of_site(recorder, record_id(top_frame(task))),
				  .pid = task->process->pid,
				  .tid = task->tid,
				  .goid = task->process->image->go ? task->id : 0,
				  .start = frame->start,
				  .end = MAX(time, frame->start),
				  .exit = how,
				  .args = { frame->args.bytes, frame->args.size },
				  .results = results };
	const struct function_state *state = &recorder->functions.items[call.function];

	call.name = state->observed_name;
	if (call.name)
		observer->on_call(observer->context, &call);
	if (state->snapshot_limit && call.end - call.start > state->snapshot_limit)
		recorder->snapshot_reason = "a slow call";
	buffer_free(&frame->args);
}

/* Ends the innermost call, and those that jumped to it. */
static void leave(struct recorder *recorder, struct task *task, uint64_t time, enum call_exit how,
		  struct bytes results)
{
	for (bool is_chained = true; is_chained && task->frames.count; results = no_values) {
		is_chained = top_frame(task) & FRAME_CHAINED;
		if (task->observed.count &&
		    vector_last(&task->observed)->depth == task->frames.count)
			observe(recorder, task, time, how, results);
		if (task->gauged.count)
			gauges_leave(task, time, how);
		task_exit(task->writer, time, how, results);
		task->frames.count--;
		/* The probe that watches for the caller's return comes next, and reads them. */
		if (task->gauged.count && how == EXIT_RETURN && !task->is_at_watch &&
		    (top_frame(task) & FRAME_WATCHED) && gauges_are_missing(task))
			return;
	}
}

/*
 * In C, hooks see longjmp, exceptions and ucontexts. A call that is left in any other way may as
 * well be waiting on a stack that the program has switched away from by itself.
 */
static void leave_unexplained(struct recorder *recorder, struct task *task)
{
	recorder->has_unexplained_ends = true;
	leave(recorder, task, task->last_time, EXIT_LOST, no_values);
}

/* Ends the innermost call, which a later record shows to be over although no probe saw its end. */
static void leave_unseen(struct recorder *recorder, struct task *task, uint64_t time)
{
	if (is_dropped(recorder, top_frame(task)))
		leave(recorder, task, task->last_time, EXIT_LOST, no_values);
	else if (top_frame(task) & FRAME_LEFT)
		leave(recorder, task, task->last_time, EXIT_JUMPED, no_values);
	else if (task->process->image->go)
		leave(recorder, task, time, EXIT_UNWOUND, no_values);
	else
		leave_unexplained(recorder, task);
}

void calls_unwind(struct recorder *recorder, struct task *task, uint64_t time, uint64_t low,
		  uint64_t high)
{
	while (task->frames.count && record_key(top_frame(task)) - low < high - low)
		leave(recorder, task, time, EXIT_UNWOUND, no_values);
	while (task->watches.count && *vector_last(&task->watches) - low < high - low)
		task->watches.count--;
}

void calls_land_when_due(struct recorder *recorder, struct task *task, uint64_t time)
{
	struct landing landing = task->landing;

	if (landing.unwinder && task->frames.count &&
	    record_key(top_frame(task)) - landing.low < landing.unwinder - landing.low)
		return;
	task->landing.unwinder = 0;
	calls_unwind(recorder, task, time, landing.low, landing.high);
}

void calls_leave_all(struct recorder *recorder, struct task *task, uint64_t time,
		     enum call_exit how)
{
	while (task->frames.count)
		leave(recorder, task, time, how, no_values);
	task->watches.count = 0;
}

/* Their exits will not be seen, so each ends as lost as soon as it is the innermost. */
void calls_mark_dropped(struct recorder *recorder, struct task *task)
{
	if (!task)
		return;
	vector_for_each(frame, &task->frames)
		if (is_dropped(recorder, *frame))
			*frame |= FRAME_LEFT;
	while (task->frames.count && is_dropped(recorder, top_frame(task)))
		leave(recorder, task, task->last_time, EXIT_LOST, no_values);
}

void calls_adopt(struct recorder *recorder, struct task *task, const frame_list *frames,
		 enum call_origin origin)
{
	vector_for_each(frame, frames)
		enter(recorder, task, task->last_time, *frame, origin, no_values);
}

/* Whether the innermost frame is over, given that a call is entered at `word`. */
static bool is_replaced(const struct recorder *recorder, const struct task *task, uint64_t word)
{
	uint64_t top = top_frame(task);
	int64_t distance = key_distance(word, top);

	if (top & FRAME_LEFT)
		return is_dropped(recorder, top) || (task->tail_target != record_id(word) &&
						     (distance > 0 || !(top & FRAME_WATCHED)));
	/* A library call may lead to a function that has probes of its own. */
	if (distance == 0)
		return site_of_word(recorder, top)->kind == SITE_FUNCTION ||
		       site_of_word(recorder, word)->kind != SITE_FUNCTION;
	/* Elsewhere, a frame further out may be on a signal stack or another segment. */
	return distance > 0 && site_of_word(recorder, word)->runtime == RUNTIME_GC;
}

/* Forgets the watched calls at `word` and further in. */
static void end_watches(struct task *task, uint64_t word)
{
	while (task->watches.count && key_distance(word, *vector_last(&task->watches)) >= 0)
		task->watches.count--;
}

static void take_entry(struct recorder *recorder, struct task *task, uint64_t time, uint64_t word,
		       struct bytes args)
{
	uint64_t frame =
		frame_of(word) | (task->watched_key == record_key(word) ? FRAME_WATCHED : 0);

	while (task->frames.count && is_replaced(recorder, task, word))
		leave_unseen(recorder, task, time);
	if (site_of_word(recorder, word)->kind == SITE_WATCH) {
		task->watched_key = record_key(word);
		task->watch_site = record_id(word);
		end_watches(task, word);
		if (recorder->options->plan.nests_library_calls)
			vector_push(&task->watches, record_key(word));
		return;
	}
	if (task->frames.count && (top_frame(task) & FRAME_LEFT) &&
	    (task->tail_target == record_id(word) || key_distance(word, top_frame(task)) == 0))
		frame |= FRAME_CHAINED | (top_frame(task) & FRAME_WATCHED);
	task->watched_key = task->tail_target = 0;
	recorder->sites.items[record_id(word)].calls++;
	enter(recorder, task, time, frame, ORIGIN_ENTERED, args);
}

/* Whether the innermost call was made by a jump from the library function that `frame` called. */
static bool continues_library_call(const struct recorder *recorder, const struct task *task,
				   uint64_t frame)
{
	return site_of_word(recorder, frame)->kind == SITE_LIBRARY_CALL &&
	       site_of_word(recorder, top_frame(task))->kind == SITE_TAIL_JUMP &&
	       key_distance(top_frame(task), frame) == 0;
}

/* Makes the frame the innermost one. False if it is not open. */
static bool return_to(struct recorder *recorder, struct task *task, uint64_t time, uint64_t frame)
{
	size_t depth = task->frames.count;
	bool is_function = site_of_word(recorder, frame)->kind == SITE_FUNCTION;

	/* The probe after a library call also fires when a branch leads there, so look no further
	 * out. */
	while (depth && frame_of(task->frames.items[depth - 1]) != frame)
		if (key_distance(task->frames.items[--depth], frame) > 0 &&
		    (!is_function || site_of_word(recorder, frame)->runtime == RUNTIME_GC))
			return false;
	while (depth && task->frames.count > depth) {
		if (!continues_library_call(recorder, task, frame)) {
			leave_unseen(recorder, task, time);
			continue;
		}
		*vector_last(&task->frames) &= ~(uint64_t)FRAME_CHAINED;
		leave(recorder, task, time, EXIT_RETURN, no_values);
	}
	return depth && task->frames.count == depth;
}

static void take_exit(struct recorder *recorder, struct task *task, uint64_t time, uint64_t word,
		      struct bytes results)
{
	enum site_kind kind = site_of_word(recorder, word)->kind;

	task->watched_key = 0;
	if (kind == SITE_WATCH) {
		end_watches(task, word);
		task->is_at_watch = true;
		if (task->frames.count && key_distance(word, top_frame(task)) == 0)
			leave(recorder, task, time, EXIT_RETURN, no_values);
		task->is_at_watch = false;
	} else if (return_to(recorder, task, time, frame_of(word))) {
		leave(recorder, task, time, EXIT_RETURN, results);
	} else if (kind == SITE_FUNCTION && (recorder->installer.is_attached || task->had_gap)) {
		enter(recorder, task, task->last_time, frame_of(word), ORIGIN_UNDER_WAY, no_values);
		leave(recorder, task, time, EXIT_RETURN, results);
	}
}

/* Whether a jump at `word` leaves a library function, whose caller will tell of its return. */
static bool jumps_from_library_call(const struct recorder *recorder, const struct task *task,
				    uint64_t word)
{
	return recorder->options->plan.nests_library_calls && task->frames.count &&
	       key_distance(word, top_frame(task)) == 0 &&
	       site_of_word(recorder, top_frame(task))->kind != SITE_FUNCTION;
}

/*
 * A call that ends in a jump lasts until the code it jumps to returns. That is seen if the target
 * is traced, or the caller watches; otherwise the call is marked as ending at the jump.
 */
static void take_tail_jump(struct recorder *recorder, struct task *task, uint64_t time,
			   uint64_t word, struct bytes args)
{
	const struct site *site = site_of_word(recorder, word);
	bool is_open = site->from &&
		       return_to(recorder, task, time, record_key(word) | site_word(0, site->from));
	bool is_nested = !site->from && jumps_from_library_call(recorder, task, word);
	bool is_watched = is_open ? top_frame(task) & FRAME_WATCHED
				  : is_nested || (task->watches.count &&
						  *vector_last(&task->watches) == record_key(word));

	task->watched_key = 0;
	if (is_open) {
		*vector_last(&task->frames) |= FRAME_LEFT;
		task->tail_target = site->to;
	}
	if (site->callee)
		enter(recorder, task, time,
		      frame_of(word) | (is_open || is_nested ? FRAME_CHAINED : 0), ORIGIN_ENTERED,
		      args);
	if ((is_open || site->callee) && !is_watched && !site->to)
		leave(recorder, task, time, EXIT_JUMPED, no_values);
}

/* Takes any one record, with its values. */
static const struct record *take_slowly(struct recorder *recorder, struct stream *stream,
					struct task *task, const struct record *next,
					const struct record *end)
{
	struct record record = *next;
	struct bytes values = no_values;

	if (record_kind(record.word) == RECORD_VALUES) {
		values = (struct bytes){ (const uint8_t *)(next + 1), record_id(record.word) };
		if (values.size > CAPTURE_MAX_PAYLOAD || end - next < 2 + records_for(values.size))
			return NULL;
		next += 1 + records_for(values.size);
		record = *next;
	}

	enum record_kind kind = record_kind(record.word);
	uint32_t id = record_id(record.word);
	uint64_t time = recorder->installer.untimed
				? task->last_time
				: timeline_time(&recorder->timeline, record.stamp);

	if (!id || id >= recorder->sites.count || kind < RECORD_ENTER || kind > RECORD_TAIL ||
	    (kind == RECORD_TAIL) !=
		    (site_of_word(recorder, record.word)->kind == SITE_TAIL_JUMP) ||
	    time > recorder->round_time + IMPOSSIBLE_LEAD)
		return NULL;
	if (time >= recorder->switching.end)
		return next + 1;
	thread_waits_write(recorder, stream, time);
	if (recorder->dropped_sites.count && is_dropped(recorder, record.word))
		return next + 1;
	if (values.size)
		values = annotated_values(recorder, task, site_of_word(recorder, record.word),
					  kind == RECORD_EXIT, values);
	if (kind == RECORD_ENTER)
		take_entry(recorder, task, time, record.word, values);
	else if (kind == RECORD_EXIT)
		take_exit(recorder, task, time, record.word, values);
	else
		take_tail_jump(recorder, task, time, record.word, values);
	if (task->landing.unwinder)
		calls_land_when_due(recorder, task, time);
	task->last_time = time;
	return next + 1;
}

static const struct record *take_with_gauges(struct recorder *recorder, struct stream *stream,
					     struct task *task, const struct record *next,
					     const struct record *end)
{
	struct gauge_record gauges;

	if (end - next <= GAUGE_RECORD_LENGTH)
		return NULL;
	memcpy(&gauges, next, sizeof(gauges));
	if (!gauges_take(recorder, stream, &gauges))
		return NULL;
	task->gauges_now = &gauges;
	next = take_slowly(recorder, stream, task, next + GAUGE_RECORD_LENGTH, end);
	task->gauges_now = NULL;
	return next;
}

const struct record *calls_take(struct recorder *recorder, struct stream *stream,
				const struct record *next, const struct record *end)
{
	struct task *task =
		stream_task(recorder, stream, MIN(stream->switch_time, recorder->switching.end));
	uint64_t last_possible =
		MIN(recorder->round_time + IMPOSSIBLE_LEAD, recorder->switching.end);

	while (next && next < end && record_kind(next->word) != RECORD_NOTE) {
		uint64_t latest = MIN(thread_waits_due(stream), last_possible);
		const struct record *rest =
			task->landing.unwinder
				? next
				: calls_take_quickly(recorder, task, next, end, latest);

		if (rest > next)
			next = rest;
		else if (record_kind(next->word) == RECORD_GAUGES)
			next = take_with_gauges(recorder, stream, task, next, end);
		else
			next = take_slowly(recorder, stream, task, next, end);
	}
	return next;
}
