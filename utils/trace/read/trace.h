/* An open trace, and what the parts of the reader ask of each other. */
#pragma once

#include "utils/trace/filter/rules.h"
#include "utils/trace/read/backtraces.h"
#include "utils/trace/read/descriptions.h"
#include "utils/trace/read/tasks.h"

struct source {
	struct store store;
	struct task_table tasks;
};

/* A source of calls, with the rules that remain to be applied to them from the top down. */
struct lens {
	struct source *source;
	const struct filter *filter;
	struct function_rule *rules; /* by function id */
};

/* An interval, with both its ends. */
struct time_range {
	uint64_t from, to;
};

#define ALL_TIME ((struct time_range){ 0, UINT64_MAX })

struct trace {
	struct source stored;
	struct source *sifted;	      /* a filtered copy, where the filter calls for one */
	struct backtraces backtraces; /* of calls in that copy */
	struct descriptions descriptions;
	struct trace_summary summary;
	const struct filter *filter;
	struct lens filtered, unfiltered; /* made when first needed */
	struct time_range range;
	bool selects_tasks;
	struct map selected;
	trace_progress *progress;
	void *progress_context;
};

/* trace.c */
const struct lens *trace_lens(struct trace *trace, bool unfiltered);

static inline void trace_report_progress(const struct trace *trace, uint64_t done, uint64_t total)
{
	if (trace->progress)
		trace->progress(trace->progress_context, done, total);
}

/* walk.c */
struct trace_walk *walk_begin(struct trace *trace, const struct lens *lens,
			      const struct walk_options *options);

/* sift.c: copies the calls that `lens` has through the trace's filter, as a recording would. */
void sift(struct trace *trace, const struct lens *lens, struct memory_trace *copy);
