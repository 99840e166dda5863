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

/* Adds those of a sample that are of the same function as `except` and took about the median. */
void pick_typical_calls(const call_list *sample, const struct call *except, call_list *typical);

void slowest_calls_free(struct slowest_calls *found);

static inline bool is_same_call(const struct call *a, const struct call *b)
{
	return a->task == b->task && a->function == b->function && a->start == b->start &&
	       a->end == b->end;
}

/* The same calls are sampled however the work is shared out. */
static inline uint64_t sampling_rank(const struct call *call)
{
	uint64_t mixed = (call->start + call->task) * 0x9e3779b97f4a7c15;

	return (mixed ^ mixed >> 29) * 0xbf58476d1ce4e5b9;
}
