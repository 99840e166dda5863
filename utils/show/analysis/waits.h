/* The waits within some periods of a trace, to be looked up by task or by what was waited on. */
#pragma once

#include "utils/show/analysis/joins.h"

/* Beyond this many, waits are left out and counted. */
enum {
	MAX_INDEXED_WAITS = 2000000
};

/* The task was blocked from `start` until `woken`, and then runnable until `resumed`. */
struct wait {
	uint64_t start, woken, resumed, object;
	uint32_t task, reason, location;
	uint32_t waker; /* for WAKE_TASK, or the task that sent what it waited for */
	enum wake_cause cause;
	enum wait_hold hold;
	uint32_t peer;
	enum join_state join;
	uint64_t sent; /* when the waker did, if it is joined */
};

struct pause {
	uint64_t start, end;
	uint32_t reason;
};

/* Of one task, or with 0 of all. */
struct period {
	uint64_t from, to;
	uint32_t task;
};

typedef VECTOR(struct period) period_list;

struct wait_index {
	VECTOR(struct wait) waits;   /* by task, then by time */
	VECTOR(struct wait) assists; /* likewise: no waits, but work for the collector */
	VECTOR(const struct wait *)
	handovers; /* those that a task ended: by object, then by time */
	VECTOR(struct pause) pauses;
	period_list throttled; /* when a CPU quota held any thread; by time, and apart */
	uint64_t left_out;
	bool trace_has_waits;
};

/* Takes the waits of every task, whichever the periods name. */
void wait_index_build(struct wait_index *index, struct trace *trace, const period_list *periods);

/* Gives the waits for the network their wakers. */
void wait_index_join(struct wait_index *index, const struct joins *joins);
void wait_index_free(struct wait_index *index);

/* The waits on the same object that were ended from `from` until before `wait` was. */
const struct wait *const *wait_index_earlier_handovers(const struct wait_index *index,
						       const struct wait *wait, uint64_t from,
						       size_t *count);

/* A select waits on several channels, of which the trace names only one. */
bool waits_on_one_object(const struct trace *trace, uint32_t reason);

enum task_state {
	STATE_RUNNING,
	STATE_BLOCKED,
	STATE_RUNNABLE,
	STATE_ASSISTING,
};

/* A time during which a task was in one state. */
struct stretch {
	uint64_t from, to;
	const struct wait *wait; /* NULL while running */
	uint32_t task;
	enum task_state state;
};

typedef VECTOR(struct stretch) stretch_list;

/* Appends the stretches that make up a task's period, in order. */
void wait_index_split(const struct wait_index *index, struct period period,
		      stretch_list *stretches);

/* Removes the task's stalls, and returns their time. */
uint64_t stretches_drop_stalls(stretch_list *stretches, uint32_t task);

static inline uint64_t overlap(uint64_t from, uint64_t to, uint64_t other_from, uint64_t other_to)
{
	uint64_t end = MIN(to, other_to);

	return end - MIN(end, MAX(from, other_from));
}
