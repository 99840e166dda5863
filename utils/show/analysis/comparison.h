/* Holds a slow call's tree against that of typical calls of its function. */
#pragma once

#include "utils/show/analysis/slowest.h"
#include "utils/show/analysis/time_tree.h"

/* Kept from one slow call to the next, since most have the same typical calls. Starts as zeros. */
struct baseline {
	call_list calls;
	struct time_tree tree;
};

void baseline_free(struct baseline *baseline);

struct call_comparison {
	struct time_tree slow;
	size_t typical_calls;
	uint64_t *typical_times;  /* by node of `slow` */
	VECTOR(uint32_t) largest; /* the nodes worth showing, largest first */
};

/* Adds the periods whose waits a comparison needs. `sample` is as in struct slowest_calls. */
void call_comparison_add_periods(period_list *periods, const struct call *call,
				 const call_list *sample);

void call_comparison_make(struct call_comparison *comparison, struct trace *trace,
			  const struct wait_index *waits, const struct call *call,
			  const call_list *sample, struct baseline *baseline);
void call_comparison_free(struct call_comparison *comparison);
