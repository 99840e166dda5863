/* The waits within some periods of a trace, to be looked up by task or by what was waited on. */
#include "utils/show/analysis/waits.h"

#include <string.h>

#include "utils/base/sorted.h"
#include "utils/show/analysis/visit.h"

struct gathering {
	struct wait_index *index;
	period_list periods; /* by time, and apart */
	size_t taken;	     /* by all workers */
};

struct worker {
	struct gathering *gathering;
	struct wait_index index;
};

bool waits_on_one_object(const struct trace *trace, uint32_t reason)
{
	return strcmp(trace_text(trace, reason), "select") != 0;
}

static int compare_ends(const void *left, const void *right)
{
	return COMPARE(((const struct period *)left)->to, ((const struct period *)right)->to);
}

static bool is_within(const period_list *joined, uint64_t from, uint64_t to)
{
	size_t next = lower_bound(&(struct period){ .to = from + 1 }, joined->items, joined->count,
				  sizeof(struct period), compare_ends);

	return next < joined->count && joined->items[next].from < to;
}

static void start_worker(void *context, void *state)
{
	((struct worker *)state)->gathering = context;
}

static void ignore_call(void *state UNUSED, const struct call *call UNUSED)
{
}

static void visit_event(void *state, uint32_t task, const struct task_event *event)
{
	struct worker *worker = state;
	struct gathering *gathering = worker->gathering;
	const struct wait_info *wait = &event->wait;

	if (event->kind == EVENT_PAUSE) {
		uint64_t start = pause_start(event);

		if (is_within(&gathering->periods, start, event->time))
			vector_push(&worker->index.pauses,
				    (struct pause){ start, event->time, event->pause.reason });
	}
	if (event->kind == EVENT_ASSIST &&
	    is_within(&gathering->periods, event->time - event->assist_time, event->time))
		vector_push(&worker->index.assists,
			    (struct wait){ event->time - event->assist_time, event->time,
					   event->time, .task = task });
	if (event->kind != EVENT_WAIT)
		return;
	worker->index.trace_has_waits |= is_programs_wait(event);
	if (!is_within(&gathering->periods, wait_start(event), event->time))
		return;
	/* Relaxed, since each worker keeps its own waits. */
	if (__atomic_fetch_add(&gathering->taken, 1, __ATOMIC_RELAXED) < MAX_INDEXED_WAITS)
		vector_push(&worker->index.waits,
			    (struct wait){ wait_start(event), wait_woken(event), event->time,
					   wait->object, task, wait->reason, wait->location,
					   wait->waker, wait->cause, wait->hold,
					   .peer = wait->peer });
}

static void merge_worker(void *context, void *state)
{
	struct wait_index *index = ((struct gathering *)context)->index;
	struct worker *worker = state;

	index->trace_has_waits |= worker->index.trace_has_waits;
	vector_for_each(wait, &worker->index.waits)
		vector_push(&index->waits, *wait);
	vector_for_each(assist, &worker->index.assists)
		vector_push(&index->assists, *assist);
	vector_for_each(pause, &worker->index.pauses)
		vector_push(&index->pauses, *pause);
	wait_index_free(&worker->index);
}

static int compare_waits(const void *left, const void *right)
{
	const struct wait *a = left, *b = right;

	return a->task != b->task ? COMPARE(a->task, b->task) : COMPARE(a->resumed, b->resumed);
}

/* Those who wait to send on a channel and those who wait to receive are separate queues. */
static int compare_handovers(const void *left, const void *right)
{
	const struct wait *a = *(const struct wait *const *)left;
	const struct wait *b = *(const struct wait *const *)right;

	if (a->object != b->object)
		return COMPARE(a->object, b->object);
	return a->reason != b->reason ? COMPARE(a->reason, b->reason) : COMPARE(a->woken, b->woken);
}

/* A goroutine that is woken but beaten to the lock parks again without naming the lock anew. */
static void complete_objects(struct wait_index *index)
{
	for (size_t i = 1; i < index->waits.count; i++) {
		struct wait *wait = &index->waits.items[i], *before = wait - 1;

		if (!wait->object && wait->task == before->task && wait->reason == before->reason &&
		    wait->location == before->location)
			wait->object = before->object;
	}
}

static int compare_periods(const void *left, const void *right)
{
	return COMPARE(((const struct period *)left)->from, ((const struct period *)right)->from);
}

/* By time, and apart. */
static void join_periods(period_list *periods)
{
	size_t count = 0;

	vector_sort(periods, compare_periods);
	vector_for_each(period, periods) {
		if (count && period->from <= periods->items[count - 1].to)
			periods->items[count - 1].to =
				MAX(periods->items[count - 1].to, period->to);
		else
			periods->items[count++] = *period;
	}
	periods->count = count;
}

static void find_throttled_periods(struct wait_index *index)
{
	vector_for_each(wait, &index->waits)
		if (wait->hold == HOLD_QUOTA)
			vector_push(&index->throttled,
				    (struct period){ wait->woken, wait->resumed, 0 });
	join_periods(&index->throttled);
}

void wait_index_build(struct wait_index *index, struct trace *trace, const period_list *periods)
{
	struct gathering gathering = { .index = index };

	vector_for_each(period, periods)
		vector_push(&gathering.periods, *period);
	join_periods(&gathering.periods);
	*index = (struct wait_index){ 0 };
	visit_trace(trace, &(struct visit){ .state_size = sizeof(struct worker),
					    .context = &gathering,
					    .start = start_worker,
					    .call = ignore_call,
					    .event = visit_event,
					    .wants_causes = true,
					    .merge = merge_worker });
	vector_free(&gathering.periods);
	index->left_out = gathering.taken - index->waits.count;
	vector_sort(&index->waits, compare_waits);
	vector_sort(&index->assists, compare_waits);
	complete_objects(index);
	find_throttled_periods(index);
	vector_for_each(wait, &index->waits)
		if (wait->object && wait->cause == WAKE_TASK &&
		    waits_on_one_object(trace, wait->reason))
			vector_push(&index->handovers, wait);
	vector_sort(&index->handovers, compare_handovers);
}

void wait_index_join(struct wait_index *index, const struct joins *joins)
{
	vector_for_each(wait, &index->waits) {
		const struct arrival *arrival =
			wait->peer && wait->cause == WAKE_NETWORK
				? joins_next_arrival(joins, wait->task, wait->resumed)
				: NULL;

		if (!arrival || arrival->peer != wait->peer || arrival->sent > wait->woken)
			continue;
		wait->join = arrival->state;
		wait->waker = arrival->state == JOIN_CERTAIN ? arrival->sender : 0;
		wait->sent = arrival->sent;
	}
}

void wait_index_free(struct wait_index *index)
{
	vector_free(&index->assists);
	vector_free(&index->waits);
	vector_free(&index->handovers);
	vector_free(&index->pauses);
	vector_free(&index->throttled);
}

static size_t first_handover(const struct wait_index *index, const struct wait *like, uint64_t time)
{
	const struct wait *key =
		&(struct wait){ .object = like->object, .reason = like->reason, .woken = time };

	return lower_bound(&key, index->handovers.items, index->handovers.count, sizeof(key),
			   compare_handovers);
}

const struct wait *const *wait_index_earlier_handovers(const struct wait_index *index,
						       const struct wait *wait, uint64_t from,
						       size_t *count)
{
	size_t first = first_handover(index, wait, MIN(from, wait->woken));

	*count = first_handover(index, wait, wait->woken) - first;
	return *count ? index->handovers.items + first : NULL;
}

/* Takes the part of `rest` that lies before `until`. */
static void take_stretch(struct period *rest, uint64_t until, enum task_state state,
			 const struct wait *wait, stretch_list *stretches)
{
	until = MIN(until, rest->to);
	if (until <= rest->from)
		return;
	vector_push(stretches, (struct stretch){ rest->from, until, wait, rest->task, state });
	rest->from = until;
}

static void take_running(const struct wait_index *index, struct period *rest, uint64_t until,
			 stretch_list *stretches)
{
	size_t next = lower_bound(&(struct wait){ .task = rest->task, .resumed = rest->from },
				  index->assists.items, index->assists.count, sizeof(struct wait),
				  compare_waits);

	for (; next < index->assists.count; next++) {
		const struct wait *assist = &index->assists.items[next];

		if (assist->task != rest->task || assist->start >= MIN(until, rest->to))
			break;
		take_stretch(rest, assist->start, STATE_RUNNING, NULL, stretches);
		take_stretch(rest, MIN(assist->resumed, until), STATE_ASSISTING, assist, stretches);
	}
	take_stretch(rest, until, STATE_RUNNING, NULL, stretches);
}

void wait_index_split(const struct wait_index *index, struct period period, stretch_list *stretches)
{
	size_t next = lower_bound(&(struct wait){ .task = period.task, .resumed = period.from },
				  index->waits.items, index->waits.count, sizeof(struct wait),
				  compare_waits);

	for (; next < index->waits.count && period.from < period.to; next++) {
		const struct wait *wait = &index->waits.items[next];

		if (wait->task != period.task)
			break;
		take_running(index, &period, wait->start, stretches);
		take_stretch(&period, wait->woken, STATE_BLOCKED, wait, stretches);
		take_stretch(&period, wait->resumed, STATE_RUNNABLE, wait, stretches);
	}
	take_running(index, &period, period.to, stretches);
}

uint64_t stretches_drop_stalls(stretch_list *stretches, uint32_t task)
{
	uint64_t dropped = 0;
	size_t kept = 0;

	vector_for_each(stretch, stretches) {
		if (stretch->task == task && stretch->wait && stretch->wait->hold == HOLD_TRACER)
			dropped += stretch->to - stretch->from;
		else
			stretches->items[kept++] = *stretch;
	}
	stretches->count = kept;
	return dropped;
}
