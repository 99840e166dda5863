/*
 * Says what deserves the page's room. A call or a wait ranks by its share of the period shown,
 * unless something here raises it. A call ranks at least as high as what it holds.
 */
#pragma once

#include "utils/show/analysis/waits.h"

/* Of what an explanation or a finding leads to. */
#define RANK_NAMED 4.0

/* In this period, a task's calls and waits rank by their duration times the scale. */
struct spotlight {
	struct period period;
	double scale;
};

/* The calls that are open in a task at this time. */
struct landmark {
	uint64_t time;
	uint32_t task;
	double rank;
};

struct wanted_call {
	uint64_t key; /* call_key() */
	double rank;
};

/* All zeros is an empty one. */
struct interest {
	VECTOR(struct spotlight) spotlights;
	VECTOR(struct landmark) landmarks;
	VECTOR(struct wanted_call) calls;
};

static inline void interest_free(struct interest *interest)
{
	vector_free(&interest->spotlights);
	vector_free(&interest->landmarks);
	vector_free(&interest->calls);
}
