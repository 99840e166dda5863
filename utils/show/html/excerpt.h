/* The calls and waits that rank highest, in memory that does not grow with their number. */
#pragma once

#include "utils/show/analysis/task_stats.h"
#include "utils/show/html/interest.h"
#include "utils/show/text/view.h"

/* Deeper calls are left out, so that one recursion cannot take all the room. */
#define MAX_KEPT_DEPTH 2000

/* Both lists start with one. Any first part of a list is the best of its size. */
struct ranking {
	double rank;
	uint32_t depth;	 /* the number of calls that it lies in */
	uint64_t serial; /* from 1 */
};

struct kept_call {
	struct ranking ranking;
	struct call call; /* owns its values */
	uint64_t caller;  /* a serial, or 0; it comes earlier in the list */
	uint64_t callees; /* direct ones, kept or not */
};

struct kept_wait {
	struct ranking ranking;
	uint32_t task;
	struct task_event event;
};

struct excerpt {
	VECTOR(struct kept_call) calls;
	VECTOR(struct kept_wait) waits;
	uint64_t call_count, wait_count; /* kept or not */
	uint64_t *waits_by_task;	 /* likewise */
};

struct excerpt_request {
	struct view *view;
	const struct task_stats_table *tasks;
	struct interest *interest; /* is sorted, and gains the moments at which waits were ended */
	size_t calls, waits;
	bool is_filtered;
};

/* Under a filter, a task that has no call to show is of no interest. */
bool task_deserves_lane(const struct excerpt_request *request, uint32_t task);

void excerpt_take(struct excerpt *excerpt, const struct excerpt_request *request);
void excerpt_free(struct excerpt *excerpt);
