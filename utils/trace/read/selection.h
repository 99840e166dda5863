/* A trace's stored calls, and which of them a walk or a visit is to show. */
#pragma once

#include "utils/trace/filter/rules.h"
#include "utils/trace/read/costs.h"
#include "utils/trace/read/verdicts.h"

/* An interval, with both its ends. */
struct time_range {
	uint64_t from, to;
};

#define ALL_TIME ((struct time_range){ 0, UINT64_MAX })

struct progress {
	trace_progress *report; /* or NULL */
	void *context;
};

struct selection {
	struct store *store;
	struct task_table *tasks;
	const struct progress *progress;
	const struct filter *filter; /* all of it: also --tid, --where and the kinds of event */
	const struct filter
		*top_down; /* the same, if its rules pass only from callers to callees */
	const struct function_rule *rules; /* of `top_down`, by function id */
	struct verdicts *verdicts;	   /* if they cannot; else NULL */
	struct map *spanning; /* while verdicts are made: gets the calls that outlast their block */
	const struct map *chosen_tasks; /* NULL for all */
	bool tests_values;		/* for --where, unless the verdicts have done that */
	struct time_range range;
	const struct costs *costs, *no_costs; /* to take out; and zeros, to put in their place */
};

static inline void report_progress(const struct selection *selection, uint64_t done, uint64_t total)
{
	if (selection->progress->report)
		selection->progress->report(selection->progress->context, done, total);
}

static inline bool is_all_time(struct time_range range)
{
	return !range.from && range.to == UINT64_MAX;
}
