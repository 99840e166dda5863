/*
 * Takes the entries that nest under the innermost call and the exits that match it, where they
 * cannot be a run: there are too few, or a filter must see each. shadow_stack.c takes all else.
 */
#include "utils/recording/calls/run_encoder.h"
#include "utils/recording/calls/shadow_stack.h"

/* What the loop may take, and where it stands. */
struct loop_state {
	const struct record *next, *end;
	struct time_span span;
	uint64_t time;
	struct call_step *steps; /* if it makes those, with room for one for each record */
	bool is_untimed;
};

HOT bool nests_under(uint64_t frame, uint64_t outer)
{
	return key_distance(outer, frame) > 0 && !(outer & FRAME_LEFT);
}

/* An entry or an exit. */
struct taken {
	const struct record *record;
	struct bytes values;
	uint64_t word, time;
};

/* False if it is not whole, or its time is not within the span. */
HOT bool read_record(const struct loop_state *loop, bool as_steps, const struct record *next,
		     struct taken *taken)
{
	*taken = (struct taken){ .record = next, .word = next->word, .time = loop->time };
	__builtin_prefetch(next + PREFETCHED_RECORDS);
	if (!as_steps && record_kind(taken->word) == RECORD_VALUES) {
		taken->values = (struct bytes){ values_of(next), record_id(taken->word) };
		taken->record += values_length(taken->values.size);
		if (unlikely(taken->values.size > CAPTURE_MAX_PAYLOAD ||
			     taken->record >= loop->end))
			return false;
		taken->word = taken->record->word;
	}
	if (loop->is_untimed || taken->record->stamp == NO_STAMP)
		return true;

	uint64_t ticks = taken->record->stamp - loop->span.stamp;

	taken->time = loop->span.time + (ticks * loop->span.scale >> TIMELINE_SCALE_BITS);
	return likely(ticks < loop->span.ticks);
}

/*
 * If `taken` announces a call from inlined code, and the same callee follows as last time, makes
 * `taken` that entry and returns its function. Otherwise returns 0.
 */
HOT uint32_t take_announced(struct site_table *sites, const struct loop_state *loop, bool as_steps,
			    struct taken *taken)
{
	const struct site_state *mark = &sites->states.items[record_id(taken->word)];
	uint64_t mark_word = taken->word;

	if (!mark->last_callee || taken->record + 1 >= loop->end ||
	    !read_record(loop, as_steps, taken->record + 1, taken) ||
	    record_kind(taken->word) != RECORD_ENTER ||
	    record_id(taken->word) != mark->last_callee ||
	    key_distance(taken->word, mark_word) > 0 ||
	    !sites->states.items[mark->last_callee].function)
		return 0;
	return mark->last_way;
}

/* The function that the record enters, or 0 if it needs the general path. */
HOT uint32_t entered_function(struct site_table *sites, const struct task *task,
			      const struct loop_state *loop, bool as_steps, struct taken *taken)
{
	size_t id = record_id(taken->word);

	if (unlikely(
		    record_kind(taken->word) != RECORD_ENTER || id >= sites->states.count ||
		    (task->frames.count && !nests_under(taken->word, *vector_last(&task->frames)))))
		return 0;
	return likely(sites->states.items[id].function)
		       ? sites->states.items[id].function
		       : take_announced(sites, loop, as_steps, taken);
}

HOT struct bytes stored_values(struct site_table *sites, const struct task *task,
			       const struct taken *taken)
{
	return taken->values.size ? annotated_values(sites, task->process->value_modules,
						     taken->word, taken->values)
				  : taken->values;
}

HOT void run_loop(struct site_table *sites, struct task *task, struct loop_state *loop,
		  bool as_steps)
{
	const size_t kept = task->observed.count ? vector_last(&task->observed)->depth : 0;

	for (struct taken taken;
	     loop->next < loop->end && read_record(loop, as_steps, loop->next, &taken);
	     loop->next = taken.record + 1, loop->time = taken.time) {
		uint32_t function = 0;

		if (task->frames.count > kept && record_kind(taken.word) == RECORD_EXIT &&
		    taken.word - RECORD_EXIT == *vector_last(&task->frames)) {
			task->frames.count--;
		} else if ((function = entered_function(sites, task, loop, as_steps, &taken))) {
			sites->counts[0].items[record_id(taken.word)].calls++;
			vector_push(&task->frames, taken.word - RECORD_ENTER);
		} else {
			break;
		}
		if (as_steps)
			*loop->steps++ = (struct call_step){ taken.time, function, 0 };
		else if (function)
			task_enter(task->writer, taken.time, function, ORIGIN_ENTERED,
				   stored_values(sites, task, &taken));
		else
			task_exit(task->writer, taken.time, EXIT_RETURN,
				  stored_values(sites, task, &taken));
	}
}

static __attribute__((noinline)) void take_steps(struct site_table *sites, struct task *task,
						 struct loop_state *shared)
{
	struct call_step steps[MAX_STEPS_AT_ONCE];
	struct loop_state loop = *shared; /* a copy that can stay in registers */

	loop.steps = steps;
	loop.end = loop.next + MIN(loop.end - loop.next, MAX_STEPS_AT_ONCE);
	run_loop(sites, task, &loop, true);
	task_filter_steps(task->writer, steps, (size_t)(loop.steps - steps));
	shared->next = loop.next;
	shared->time = loop.time;
}

const struct record *calls_take_quickly(struct site_table *sites, struct task *task,
					const struct timeline *timeline, const struct record *next,
					const struct record *end, uint64_t latest)
{
	if (task->watched_key || task->landing.unwinder)
		return next;

	struct loop_state loop = {
		.next = next, .end = end, .time = task->last_time, .is_untimed = !timeline
	};

	if (timeline)
		loop.span = timeline_span(timeline, first_stamp_of(next, end), latest);
	if (task_has_filter(task->writer) && !sites->planner->values)
		take_steps(sites, task, &loop);
	else
		run_loop(sites, task, &loop, false);
	task->last_time = MAX(task->last_time, loop.time);
	return loop.next;
}
