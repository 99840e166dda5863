/* Turns the gauges that probes read into events: one at a call's entry, and one at its exit. */
#include "utils/recording/calls/gauges.h"

static void note_failure(struct planner *planner, enum gauge gauge, enum gauge_failure failure)
{
	const char *why = "the kernel refused them";

	if (failure == GAUGE_FORBIDDEN)
		why = gauge == GAUGE_MEMORY
			      ? "the program may be in a seccomp sandbox that forbids futex"
			      : "the program may be in a seccomp sandbox that forbids getrusage";
	else if (failure == GAUGE_UNANSWERED)
		why = "tracer did not answer the program in time";
	planner_add_caveat(planner, "some reads of %s failed, since %s", gauge_name(gauge), why);
}

bool gauges_check(struct planner *planner, struct gauge_record *record)
{
	uint32_t gauges = record_id(record->head.word);

	if (gauges & ~ALL_GAUGES)
		return false;
	for (enum gauge gauge = 0; gauge < GAUGE_COUNT; gauge++) {
		uint32_t *failure = &record->readings[gauge].failure;

		if (!(gauges & GAUGE_BIT(gauge)))
			*failure = GAUGE_NO_EXIT;
		else if (*failure)
			note_failure(planner, gauge, *failure);
	}
	return true;
}

static void write_event(const struct task *task, uint64_t time, struct gauge_info info)
{
	task_write_event(task->writer,
			 &(struct task_event){ .kind = EVENT_GAUGE, .time = time, .gauge = info });
}

static struct gauge_reading failed(enum gauge_failure failure)
{
	return (struct gauge_reading){ .failure = failure };
}

void gauges_enter(struct task *task, uint64_t time, uint8_t gauges, enum call_origin origin)
{
	const struct gauge_record *now = origin == ORIGIN_ENTERED ? task->gauges_now : NULL;
	struct gauged_frame frame = { .depth = task->frames.count, .gauges = gauges };

	for (enum gauge gauge = 0; gauge < GAUGE_COUNT; gauge++) {
		struct gauge_reading *reading = &frame.at_entry[gauge];

		*reading = now ? now->readings[gauge] : failed(GAUGE_NO_ENTRY);
		if (reading->failure)
			*reading = failed(reading->failure);
		if (now && gauges & GAUGE_BIT(gauge))
			write_event(task, time, (struct gauge_info){ gauge, false, *reading });
	}
	vector_push(&task->gauged, frame);
}

static struct gauge_reading difference(struct gauge_reading before, struct gauge_reading after)
{
	if (after.failure || before.failure)
		return failed(after.failure ? after.failure : GAUGE_NO_ENTRY);
	for (size_t i = 0; i < MAX_GAUGE_VALUES; i++)
		after.values[i] = (int64_t)((uint64_t)after.values[i] - (uint64_t)before.values[i]);
	return after;
}

static const struct gauged_frame *innermost_if_gauged(const struct task *task)
{
	return task->gauged.count && vector_last(&task->gauged)->depth == task->frames.count
		       ? vector_last(&task->gauged)
		       : NULL;
}

void gauges_leave(struct task *task, uint64_t time, enum call_exit how)
{
	const struct gauge_record *now = how == EXIT_RETURN ? task->gauges_now : NULL;
	const struct gauged_frame *frame = innermost_if_gauged(task);

	if (!frame)
		return;
	for (enum gauge gauge = 0; gauge < GAUGE_COUNT; gauge++) {
		struct gauge_reading after = now ? now->readings[gauge] : failed(GAUGE_NO_EXIT);

		if (frame->gauges & GAUGE_BIT(gauge))
			write_event(
				task, time,
				(struct gauge_info){ gauge, true,
						     difference(frame->at_entry[gauge], after) });
	}
	task->gauged.count--;
}

bool gauges_are_missing(const struct task *task)
{
	const struct gauged_frame *frame = innermost_if_gauged(task);

	return frame &&
	       frame->gauges & ~(task->gauges_now ? record_id(task->gauges_now->head.word) : 0);
}
