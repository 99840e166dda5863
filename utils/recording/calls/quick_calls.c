/*
 * The recorder's hot loop. It takes the entries that nest under the innermost call and the exits
 * that match it, and stops at anything else, which shadow_stack.c then takes.
 */
#include "utils/recording/calls/shadow_stack.h"
#include "utils/trace/write/burst.h"

/* In ticks: few enough that the product with the scale fits in a word. */
#define LONGEST_SPAN (1U << 24)
#define STEPS_AT_ONCE 512

_Static_assert(sizeof(struct record) >= BURST_RECORD_BYTES, "records shrink when they are stored");

/* Each combination that is used becomes a loop of its own, which keeps its state in registers. */
enum loop_kind {
	WITH_TIMES = 1 << 0,
	WITH_VALUES = 1 << 1,
	TO_BURST = 1 << 2,
	TO_STEPS = 1 << 3, /* with neither, each call goes to the writer by itself */
};

/* Stamps near one record's, which convert with a single multiplication. */
struct span {
	uint64_t stamp, time, scale;
	uint64_t ticks; /* no stamp this far ahead, or behind, is in the span */
};

/* What the loop may take, and where it stands. */
struct loop_state {
	const struct record *next, *end;
	uint64_t *lowest, *highest; /* that the place above the innermost frame may become */
	struct span span;
	struct burst burst;
	struct call_step *steps; /* with room for one for each record */
	bool is_untimed;
};

static struct span span_from(const struct timeline *timeline, uint64_t stamp, uint64_t latest)
{
	struct span span = { stamp, timeline_time(timeline, stamp), (uint64_t)timeline->scale,
			     LONGEST_SPAN };

	if (span.time > latest)
		span.ticks = 0;
	else if (latest - span.time < LONGEST_SPAN * span.scale >> TIMELINE_SCALE_BITS)
		span.ticks = ((latest - span.time) << TIMELINE_SCALE_BITS) / span.scale;
	return span;
}

HOT bool nests_under(uint64_t frame, uint64_t outer)
{
	return key_distance(outer, frame) > 0 && !(outer & FRAME_LEFT);
}

HOT struct bytes stored_values(struct site_table *sites, struct task *task, uint64_t word,
			       struct bytes values)
{
	if (!values.size || likely(sites->states.items[record_id(word)].has_plain_values))
		return values;
	return annotated_values(sites, task->process->value_modules, word, values);
}

/* An entry or an exit. */
struct taken {
	const struct record *record;
	struct bytes values;
	uint64_t word, time;
};

/* False if it is not whole, or its time is not within the span and after `earliest`. */
HOT bool read_record(const struct loop_state *loop, enum loop_kind kind, const struct record *next,
		     uint64_t earliest, struct taken *taken)
{
	*taken = (struct taken){ .record = next, .word = next->word, .time = earliest };
	__builtin_prefetch(next + PREFETCHED_RECORDS, 0, 0);
	if (kind & WITH_VALUES && record_kind(taken->word) == RECORD_VALUES) {
		taken->values =
			(struct bytes){ (const uint8_t *)(next + 1), record_id(taken->word) };
		taken->record += 1 + records_for(taken->values.size);
		if (unlikely(taken->values.size > CAPTURE_MAX_PAYLOAD ||
			     taken->record >= loop->end))
			return false;
		for (size_t i = RECORDS_PER_CACHE_LINE; next + i <= taken->record;
		     i += RECORDS_PER_CACHE_LINE)
			__builtin_prefetch(next + PREFETCHED_RECORDS + i);
		taken->word = taken->record->word;
	}
	if (!(kind & WITH_TIMES))
		return true;

	uint64_t ticks = taken->record->stamp - loop->span.stamp;

	taken->time = loop->span.time + (ticks * loop->span.scale >> TIMELINE_SCALE_BITS);
	return likely(ticks < loop->span.ticks && taken->time >= earliest);
}

/*
 * If `taken` announces a call from inlined code, and the same callee follows as last time, makes
 * `taken` that entry and returns its function. Otherwise returns 0.
 */
HOT uint32_t take_announced(struct site_table *sites, const struct loop_state *loop,
			    enum loop_kind kind, struct taken *taken)
{
	const struct site_state *mark = &sites->states.items[record_id(taken->word)];
	uint64_t mark_word = taken->word;

	if (!mark->last_callee || taken->record + 1 >= loop->end ||
	    !read_record(loop, kind, taken->record + 1, taken->time, taken) ||
	    record_kind(taken->word) != RECORD_ENTER ||
	    record_id(taken->word) != mark->last_callee ||
	    key_distance(taken->word, mark_word) > 0 ||
	    !sites->states.items[mark->last_callee].function)
		return 0;
	return mark->last_way;
}

/* Whether it is the end of an announced call, which tells nothing once that call has been left. */
HOT bool ends_announcement(const struct site_table *sites, uint64_t word, uint64_t innermost)
{
	return record_kind(word) == RECORD_EXIT && record_id(word) < sites->states.count &&
	       sites->states.items[record_id(word)].last_callee && nests_under(word, innermost);
}

HOT void run_loop(struct site_table *sites, struct task *task, struct loop_state *loop,
		  enum loop_kind kind)
{
	struct site_state *const states = sites->states.items;
	const struct record *next = loop->next;
	struct burst burst = loop->burst;
	struct call_step *step = loop->steps;
	uint64_t *above = task->frames.items + task->frames.count;

	for (struct taken taken;
	     next < loop->end && read_record(loop, kind, next, burst.time, &taken);
	     next = taken.record + 1) {
		if (taken.word & RECORD_ENTER) {
			uint64_t frame = taken.word - RECORD_ENTER;
			size_t id = record_id(frame);

			if (unlikely(record_kind(frame) || id >= sites->states.count ||
				     above == loop->highest ||
				     (above != task->frames.items &&
				      !nests_under(frame, above[-1]))))
				break;

			uint32_t function = states[id].function;

			if (unlikely(!burst_takes_function(function))) {
				function = take_announced(sites, loop, kind, &taken);
				if (!burst_takes_function(function))
					break;
				sites->watch_records++;
				frame = taken.word - RECORD_ENTER;
				id = record_id(frame);
			}
			states[id].calls++;
			*above++ = frame;

			struct bytes values = stored_values(sites, task, taken.word, taken.values);

			if (kind & TO_BURST)
				burst_enter(&burst, taken.time, function, values);
			else if (kind & TO_STEPS)
				*step++ = (struct call_step){ taken.time, function, 0 };
			else
				task_enter(task->writer, taken.time, function, ORIGIN_ENTERED,
					   values);
		} else if (likely(above != loop->lowest && taken.word - RECORD_EXIT == above[-1] &&
				  record_kind(taken.word) == RECORD_EXIT)) {
			struct bytes values = stored_values(sites, task, taken.word, taken.values);

			above--;
			if (kind & TO_BURST)
				burst_return(&burst, taken.time, values);
			else if (kind & TO_STEPS)
				*step++ = (struct call_step){ taken.time, 0, 0 };
			else
				task_exit(task->writer, taken.time, EXIT_RETURN, values);
		} else if (above != task->frames.items &&
			   ends_announcement(sites, taken.word, above[-1])) {
			sites->watch_records++;
			continue;
		} else {
			break;
		}
		burst.time = taken.time;
	}
	loop->steps = step;
	task->frames.count = (size_t)(above - task->frames.items);
	loop->next = next;
	loop->burst = burst;
}

#define DEFINE_LOOP(name, kind)                                                                    \
	static __attribute__((noinline)) void name(struct site_table *sites, struct task *task,    \
						   struct loop_state *loop)                        \
	{                                                                                          \
		run_loop(sites, task, loop, kind);                                                 \
	}

DEFINE_LOOP(take_untimed, TO_BURST)
DEFINE_LOOP(take_timed, TO_BURST | WITH_TIMES)
DEFINE_LOOP(take_with_values, TO_BURST | WITH_TIMES | WITH_VALUES)
DEFINE_LOOP(take_steps, TO_STEPS | WITH_TIMES)
DEFINE_LOOP(take_one_by_one, WITH_TIMES | WITH_VALUES)

static void take_burst(struct site_table *sites, struct task *task, struct loop_state *loop)
{
	uint64_t *above = task->frames.items + task->frames.count;
	size_t count = (size_t)(loop->end - loop->next);
	struct burst_limits limits;

	if (!burst_begin(task->writer, count * sizeof(struct record), &loop->burst, &limits))
		return;
	loop->end = loop->next + MIN(count, limits.records);
	loop->lowest = above - MIN(limits.higher, (size_t)(above - loop->lowest));
	loop->highest = above + MIN(limits.deeper, (size_t)(loop->highest - above));
	if (loop->is_untimed)
		loop->span.time = loop->burst.time;
	if (sites->planner->values)
		take_with_values(sites, task, loop);
	else if (loop->is_untimed)
		take_untimed(sites, task, loop);
	else
		take_timed(sites, task, loop);
	burst_end(task->writer, &loop->burst);
}

static void take_filtered(struct site_table *sites, struct task *task, struct loop_state *loop)
{
	const struct record *first = loop->next;
	struct call_step steps[STEPS_AT_ONCE];

	if (sites->planner->values) {
		take_one_by_one(sites, task, loop);
		return;
	}
	loop->steps = steps;
	loop->end = first + MIN(loop->end - first, STEPS_AT_ONCE);
	take_steps(sites, task, loop);
	task_filter_steps(task->writer, steps, (size_t)(loop->steps - steps));
	loop->steps = NULL;
}

/* Any stamp near the first will do, if the program has spoilt the length of the values. */
static uint64_t first_stamp(const struct record *next, const struct record *end)
{
	size_t skipped = record_kind(next->word) == RECORD_VALUES
				 ? 1 + records_for(record_id(next->word))
				 : 0;

	return next[MIN(skipped, (size_t)(end - next) - 1)].stamp;
}

const struct record *calls_take_quickly(struct site_table *sites, struct task *task,
					const struct timeline *timeline, const struct record *next,
					const struct record *end, uint64_t latest)
{
	if (!task->frames.items || task->watched_key || task->landing.unwinder)
		return next;

	struct loop_state loop = {
		.next = next,
		.end = end,
		.is_untimed = !timeline,
		.lowest = task->frames.items +
			  (task->observed.count ? vector_last(&task->observed)->depth : 0),
		.highest = task->frames.items + task->frames.capacity,
	};

	if (timeline)
		loop.span = span_from(timeline, first_stamp(next, end), latest);
	else
		loop.span = (struct span){ .time = task->last_time, .ticks = UINT64_MAX };
	if (task_has_filter(task->writer))
		take_filtered(sites, task, &loop);
	else
		take_burst(sites, task, &loop);
	if (timeline && loop.next > next)
		task->last_time = loop.burst.time;
	return loop.next;
}
