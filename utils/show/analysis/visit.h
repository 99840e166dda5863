/* Visits a trace's calls on every core, with one state for each, and merges the states. */
#pragma once

#include "utils/base/units.h"
#include "utils/trace/read/reader.h"

struct visit {
	size_t state_size;
	void *context;
	/* Optional: prepares a state, which starts as zeros. */
	void (*start)(void *context, void *state);
	/* As in struct call_visitor. */
	void (*call)(void *state, const struct call *call);
	uint64_t (*place)(void *state, uint64_t caller_place, uint32_t function);
	void (*event)(void *state, uint32_t task, const struct task_event *event);
	void (*wait_in_call)(void *state, const struct wait_info *wait, struct idle_time idle);
	void (*sample)(void *state, uint32_t task, uint32_t function,
		       const struct sample_info *sample);
	const uint32_t *namesakes;
	/* On the caller's thread, once the workers are done; frees what the state holds. */
	void (*merge)(void *context, void *state);
	bool wants_causes, one_thread;
};

void visit_trace(struct trace *trace, const struct visit *visit);

/* A frame that a forked child inherited takes time, but was called in the parent. */
static inline bool counts_as_call(const struct call *call)
{
	return call->origin != ORIGIN_INHERITED;
}

/* Whether both ends were seen, so that its duration is more than a lower bound. */
static inline bool has_known_duration(const struct call *call)
{
	return call->origin == ORIGIN_ENTERED && call->exit != EXIT_OPEN && call->exit != EXIT_LOST;
}

static inline uint64_t running_time(uint64_t duration, struct idle_time idle)
{
	return duration - MIN(duration, idle.waiting + idle.runnable);
}

/* Less of tracer's own time than this changes no conclusion. */
#define NOTABLE_COST NS_PER_MS

/* Whether more was taken out of a time, as tracer's own cost, than is left of it. */
static inline bool is_mostly_correction(uint64_t time, uint64_t cost)
{
	return cost > time && cost >= NOTABLE_COST;
}

/* A stall is tracer's doing, and says nothing of whether the program's waits were recorded. */
static inline bool is_programs_wait(const struct task_event *event)
{
	return event->kind == EVENT_WAIT && !is_stall(event);
}

static inline void idle_time_add(struct idle_time *sum, struct idle_time more)
{
	sum->waiting += more.waiting;
	sum->runnable += more.runnable;
}

/* When the wait began, and when what it waited for happened. It ran again at event->time. */
static inline uint64_t wait_woken(const struct task_event *event)
{
	return event->time - MIN(event->time, event->wait.runnable);
}

static inline uint64_t wait_start(const struct task_event *event)
{
	return wait_woken(event) - MIN(wait_woken(event), event->wait.blocked);
}

static inline uint64_t pause_start(const struct task_event *event)
{
	return event->time - MIN(event->time, event->pause.duration);
}
