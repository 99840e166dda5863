/*
 * Totals calls by function name, over one trace or several. As in uftrace, the time that a thread
 * was switched out is no part of a self time, but has a row of its own.
 */
#pragma once

#include "utils/base/text_set.h"
#include "utils/show/analysis/histogram.h"
#include "utils/show/analysis/samples.h"

/* The total time, or the self time, of a function's calls. */
struct time_stats {
	uint64_t time;		/* recursion counts once */
	struct idle_time idle;	/* within `time` */
	uint64_t cost;		/* tracer's own, which was taken out of it */
	uint64_t sum, min, max; /* over calls */
	double squares;
	struct allocations allocated;
};

struct call_stats {
	uint64_t calls, unwound, open;
	struct time_stats total, self;
	struct histogram durations; /* empty without profile.wants_spread */
};

struct profile_row {
	const char *name;
	const struct function_info *function; /* the first of that name; its trace owns it */
	struct call_stats stats;
};

/* All zeros is an empty one. */
struct profile {
	bool wants_spread; /* set beforehand: also gather percentiles and deviations */
	/* Set beforehand: rows only for calls with this value, one for each. */
	const char *by_value;
	bool has_waits;
	/* Of Go programs, whose rows have their waits in them: when threads lacked a CPU. */
	uint64_t switched_out, throttled;
	struct sample_profile samples;
	VECTOR(struct profile_row) rows; /* in no order */
	struct text_set row_names;	 /* row i has the number i + 1 */
};

void profile_add_trace(struct profile *profile, struct trace *trace, struct names *names);

/* NULL if no call had that name. */
const struct profile_row *profile_find(const struct profile *profile, const char *name);

void profile_free(struct profile *profile);
