/* Picks the slowest calls of chosen functions, and some typical ones to hold them against. */
#pragma once

#include "utils/show/analysis/histogram.h"
#include "utils/trace/read/reader.h"

/* Calls without their values. */
typedef VECTOR(struct call) call_list;

struct slowest_calls {
	call_list slowest; /* longest first */
	call_list sample;  /* spread evenly over all the calls, longest first */
	struct histogram durations;
	uint64_t cut_short; /* calls of unknown duration; they may be among `slowest` only */
};

/* `wanted` is indexed by function. */
void slowest_calls_find(struct slowest_calls *found, struct trace *trace, const bool *wanted,
			size_t count);

/* Adds the sampled calls of the same function as `except` that took about the median time. */
void slowest_calls_typical(const struct slowest_calls *found, const struct call *except,
			   call_list *typical);

void slowest_calls_free(struct slowest_calls *found);

static inline bool is_same_call(const struct call *a, const struct call *b)
{
	return a->task == b->task && a->function == b->function && a->start == b->start &&
	       a->end == b->end;
}
