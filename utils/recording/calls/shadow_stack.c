/* Keeps each task's shadow stack, and turns entry and exit records into well-nested calls. */
#include "utils/recording/calls/shadow_stack.h"

#include "utils/recording/calls/gauges.h"

static const struct bytes no_values;

static uint64_t frame_of(uint64_t word)
{
	return word & ~(uint64_t)RECORD_KIND_MASK;
}

static uint64_t top_frame(const struct task *task)
{
	return *vector_last(&task->frames);
}

uint32_t innermost_function(struct site_table *sites, const struct task *task)
{
	for (size_t depth = task->frames.count; depth > 0; depth--)
		if (site_of_word(sites, task->frames.items[depth - 1])->kind == SITE_FUNCTION)
			return function_of_site(sites, record_id(task->frames.items[depth - 1]));
	return 0;
}

/* An indirect call may get there through a wrapper. */
static bool is_announced(const struct site_table *sites, const struct task *task, uint64_t frame)
{
	uint8_t marks = task->watched_key ? sites->planner->sites.items[task->watch_site].marks : 0;
	int64_t distance = key_distance(frame, task->watched_key);

	return marks && (distance == 0 || (distance < 0 && marks > 1)) &&
	       site_of_word(sites, frame)->kind == SITE_FUNCTION;
}

static void enter(struct shadow_stacks *stacks, struct task *task, uint64_t time, uint64_t frame,
		  enum call_origin origin, struct bytes args)
{
	uint32_t function = function_of_site(&stacks->sites, record_id(frame));

	if (origin == ORIGIN_ENTERED && is_announced(&stacks->sites, task, frame)) {
		function = function_called_from(&stacks->sites, record_id(frame), task->watch_site);
		frame &= ~(uint64_t)FRAME_WATCHED;
	}

	const struct traced_function *state = &stacks->sites.functions.items[function];

	task_enter(task->writer, time, function, origin, args);
	vector_push(&task->frames, frame);
	if (state->gauges)
		gauges_enter(task, time, state->gauges, origin);
	if (origin == ORIGIN_ENTERED && (state->observed_name || state->time_limit)) {
		vector_push(&task->observed,
			    (struct observed_frame){ .depth = task->frames.count, .start = time });
		buffer_add(&vector_last(&task->observed)->args, args.data, args.size);
	}
}

static void observe(struct shadow_stacks *stacks, struct task *task, uint64_t time,
		    enum call_exit how, struct bytes results)
{
	struct observed_frame *frame = &task->observed.items[--task->observed.count];
	const struct call_observer *observer = stacks->sites.observer;
	struct live_call call = { .function = function_of_site(&stacks->sites,
							       record_id(top_frame(task))),
				  .pid = task->process->pid,
				  .tid = task->tid,
				  .goid = task->process->image->go ? task->id : 0,
				  .start = frame->start,
				  .end = MAX(time, frame->start),
				  .exit = how,
				  .args = { frame->args.bytes, frame->args.size },
				  .results = results };
	const struct traced_function *state = &stacks->sites.functions.items[call.function];

	call.name = state->observed_name;
	if (call.name)
		observer->on_call(observer->context, &call);
	if (state->time_limit && call.end - call.start > state->time_limit)
		stacks->incident = "a slow call";
	buffer_free(&frame->args);
}

/* Ends the innermost call, and those that jumped to it. */
static void leave(struct shadow_stacks *stacks, struct task *task, uint64_t time,
		  enum call_exit how, struct bytes results)
{
	for (bool is_chained = true; is_chained && task->frames.count; results = no_values) {
		is_chained = top_frame(task) & FRAME_CHAINED;
		if (task->observed.count &&
		    vector_last(&task->observed)->depth == task->frames.count)
			observe(stacks, task, time, how, results);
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
static void leave_unexplained(struct shadow_stacks *stacks, struct task *task)
{
	stacks->has_unexplained_ends = true;
	leave(stacks, task, task->last_time, EXIT_LOST, no_values);
}

/* Ends the innermost call, which a later record shows to be over although no probe saw its end. */
static void leave_unseen(struct shadow_stacks *stacks, struct task *task, uint64_t time)
{
	if (site_is_dropped(&stacks->sites, top_frame(task)))
		leave(stacks, task, task->last_time, EXIT_LOST, no_values);
	else if (top_frame(task) & FRAME_LEFT)
		leave(stacks, task, task->last_time, EXIT_JUMPED, no_values);
	else if (task->process->image->go)
		leave(stacks, task, time, EXIT_UNWOUND, no_values);
	else
		leave_unexplained(stacks, task);
}

void calls_unwind(struct shadow_stacks *stacks, struct task *task, uint64_t time, uint64_t low,
		  uint64_t high)
{
	while (task->frames.count && record_key(top_frame(task)) - low < high - low)
		leave(stacks, task, time, EXIT_UNWOUND, no_values);
	if (task->watched_key - low < high - low)
		task->watched_key = 0;
	while (task->watches.count && *vector_last(&task->watches) - low < high - low)
		task->watches.count--;
}

void calls_land_when_due(struct shadow_stacks *stacks, struct task *task, uint64_t time)
{
	struct landing landing = task->landing;

	if (landing.unwinder && task->frames.count &&
	    record_key(top_frame(task)) - landing.low < landing.unwinder - landing.low)
		return;
	task->landing.unwinder = 0;
	calls_unwind(stacks, task, time, landing.low, landing.high);
}

void calls_leave_all(struct shadow_stacks *stacks, struct task *task, uint64_t time,
		     enum call_exit how)
{
	while (task->frames.count)
		leave(stacks, task, time, how, no_values);
	task->watches.count = task->watched_key = 0;
}

/* Their exits will not be seen, so each ends as lost as soon as it is the innermost. */
void calls_mark_dropped(struct shadow_stacks *stacks, struct task *task)
{
	if (!task)
		return;
	vector_for_each(frame, &task->frames)
		if (site_is_dropped(&stacks->sites, *frame))
			*frame |= FRAME_LEFT;
	while (task->frames.count && site_is_dropped(&stacks->sites, top_frame(task)))
		leave(stacks, task, task->last_time, EXIT_LOST, no_values);
}

void calls_adopt(struct shadow_stacks *stacks, struct task *task, const frame_list *frames,
		 enum call_origin origin)
{
	vector_for_each(frame, frames)
		enter(stacks, task, task->last_time, *frame, origin, no_values);
}

/* Whether the innermost frame is over, given that a call is entered at `word`. */
static bool is_replaced(const struct site_table *sites, const struct task *task, uint64_t word)
{
	uint64_t top = top_frame(task);
	int64_t distance = key_distance(word, top);

	if (top & FRAME_LEFT)
		return site_is_dropped(sites, top) || (task->tail_target != record_id(word) &&
						       (distance > 0 || !(top & FRAME_WATCHED)));
	/* A library call may lead to a function that has probes of its own. */
	if (distance == 0)
		return site_of_word(sites, top)->kind == SITE_FUNCTION ||
		       site_of_word(sites, word)->kind != SITE_FUNCTION;
	/* Elsewhere, a frame further out may be on a signal stack or another segment. */
	return distance > 0 && site_of_word(sites, word)->runtime == RUNTIME_GC;
}

/* Forgets the watched calls at `word` and further in. */
static void end_watches(struct task *task, uint64_t word)
{
	while (task->watches.count && key_distance(word, *vector_last(&task->watches)) >= 0)
		task->watches.count--;
}

static void take_entry(struct shadow_stacks *stacks, struct task *task, uint64_t time,
		       uint64_t word, struct bytes args)
{
	uint64_t frame =
		frame_of(word) | (task->watched_key == record_key(word) ? FRAME_WATCHED : 0);

	while (task->frames.count && is_replaced(&stacks->sites, task, word))
		leave_unseen(stacks, task, time);
	if (site_of_word(&stacks->sites, word)->kind == SITE_WATCH) {
		task->watched_key = record_key(word);
		task->watch_site = record_id(word);
		end_watches(task, word);
		if (stacks->sites.planner->options.nests_library_calls)
			vector_push(&task->watches, record_key(word));
		return;
	}
	if (task->frames.count && (top_frame(task) & FRAME_LEFT) &&
	    (task->tail_target == record_id(word) || key_distance(word, top_frame(task)) == 0))
		frame |= FRAME_CHAINED | (top_frame(task) & FRAME_WATCHED);
	stacks->sites.counts[0].items[record_id(word)].calls++;
	enter(stacks, task, time, frame, ORIGIN_ENTERED, args);
	if (task->watched_key)
		site_offer_to_runs(&stacks->sites, task->watch_site);
	task->watched_key = task->tail_target = 0;
}

/* Whether the innermost call was made by a jump from the library function that `frame` called. */
static bool continues_library_call(const struct site_table *sites, const struct task *task,
				   uint64_t frame)
{
	return site_of_word(sites, frame)->kind == SITE_LIBRARY_CALL &&
	       site_of_word(sites, top_frame(task))->kind == SITE_TAIL_JUMP &&
	       key_distance(top_frame(task), frame) == 0;
}

/* Makes the frame the innermost one. False if it is not open. */
static bool return_to(struct shadow_stacks *stacks, struct task *task, uint64_t time,
		      uint64_t frame)
{
	size_t depth = task->frames.count;
	bool is_function = site_of_word(&stacks->sites, frame)->kind == SITE_FUNCTION;

	/* The probe after a library call also fires when a branch leads there, so look no further
	 * out. */
	while (depth && frame_of(task->frames.items[depth - 1]) != frame)
		if (key_distance(task->frames.items[--depth], frame) > 0 &&
		    (!is_function || site_of_word(&stacks->sites, frame)->runtime == RUNTIME_GC))
			return false;
	while (depth && task->frames.count > depth) {
		if (!continues_library_call(&stacks->sites, task, frame)) {
			leave_unseen(stacks, task, time);
			continue;
		}
		*vector_last(&task->frames) &= ~(uint64_t)FRAME_CHAINED;
		leave(stacks, task, time, EXIT_RETURN, no_values);
	}
	return depth && task->frames.count == depth;
}

static void take_exit(struct shadow_stacks *stacks, struct task *task, uint64_t time, uint64_t word,
		      struct bytes results)
{
	enum site_kind kind = site_of_word(&stacks->sites, word)->kind;

	task->watched_key = 0;
	if (kind == SITE_WATCH) {
		end_watches(task, word);
		task->is_at_watch = true;
		if (task->frames.count && key_distance(word, top_frame(task)) == 0)
			leave(stacks, task, time, EXIT_RETURN, no_values);
		task->is_at_watch = false;
	} else if (return_to(stacks, task, time, frame_of(word))) {
		leave(stacks, task, time, EXIT_RETURN, results);
	} else if (kind == SITE_FUNCTION && task->has_unseen_entries &&
		   !(stacks->sites.planner->options.choice.is_asked &&
		     site_of_word(&stacks->sites, word)->callee->gate == GATE_OPENER)) {
		enter(stacks, task, task->last_time, frame_of(word), ORIGIN_UNDER_WAY, no_values);
		leave(stacks, task, time, EXIT_RETURN, results);
	}
}

/* Whether a jump at `word` leaves a library function, whose caller will tell of its return. */
static bool jumps_from_library_call(const struct site_table *sites, const struct task *task,
				    uint64_t word)
{
	return sites->planner->options.nests_library_calls && task->frames.count &&
	       key_distance(word, top_frame(task)) == 0 &&
	       site_of_word(sites, top_frame(task))->kind != SITE_FUNCTION;
}

/*
 * A call that ends in a jump lasts until the code it jumps to returns. That is seen if the target
 * is traced, or the caller watches; otherwise the call is marked as ending at the jump.
 */
static void take_tail_jump(struct shadow_stacks *stacks, struct task *task, uint64_t time,
			   uint64_t word, struct bytes args)
{
	const struct site *site = site_of_word(&stacks->sites, word);
	bool is_open = site->from &&
		       return_to(stacks, task, time, record_key(word) | site_word(0, site->from));
	bool is_nested = !site->from && jumps_from_library_call(&stacks->sites, task, word);
	bool is_watched = is_open ? top_frame(task) & FRAME_WATCHED
				  : is_nested || (task->watches.count &&
						  *vector_last(&task->watches) == record_key(word));

	task->watched_key = 0;
	if (is_open) {
		*vector_last(&task->frames) |= FRAME_LEFT;
		task->tail_target = site->to;
	}
	if (site->callee)
		enter(stacks, task, time,
		      frame_of(word) | (is_open || is_nested ? FRAME_CHAINED : 0), ORIGIN_ENTERED,
		      args);
	if ((is_open || site->callee) && !is_watched && !site->to)
		leave(stacks, task, time, EXIT_JUMPED, no_values);
}

void calls_take(struct shadow_stacks *stacks, struct task *task, uint64_t time, uint64_t word,
		struct bytes values)
{
	if (site_is_dropped(&stacks->sites, word))
		return;
	stacks->sites.watch_records += site_of_word(&stacks->sites, word)->kind == SITE_WATCH;
	if (values.size)
		values = annotated_values(&stacks->sites, task->process->value_modules, word,
					  values);
	if (record_kind(word) == RECORD_ENTER)
		take_entry(stacks, task, time, word, values);
	else if (record_kind(word) == RECORD_EXIT)
		take_exit(stacks, task, time, word, values);
	else
		take_tail_jump(stacks, task, time, word, values);
	site_offer_to_runs(&stacks->sites, record_id(word));
	if (task->landing.unwinder)
		calls_land_when_due(stacks, task, time);
	task->last_time = MAX(time, task->last_time);
}
