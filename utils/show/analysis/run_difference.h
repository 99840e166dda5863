/* Finds where two runs part: first their tasks are paired, and then their calls, from the top down.
 */
#pragma once

#include "utils/show/analysis/run_outline.h"

enum difference_kind {
	DIFFERENT_RESULTS,
	DIFFERENT_ARGUMENTS,
	DIFFERENT_CALLS, /* another function, or in one run none */
	DIFFERENT_ORDER,
	DIFFERENT_ENDS, /* one has not returned */
};

struct difference {
	enum difference_kind kind;
	uint32_t calls[2];   /* in each run; one may be 0 */
	uint32_t parents[2]; /* likewise, if a task is in one run only */
	uint32_t more;	     /* calls under the same parents that have no twin either */
	uint32_t when;
	/* It is in the calls that were made, within one that has the same result in both runs. */
	bool is_healed;
};

typedef VECTOR(struct difference) difference_list;

/* Each run needs its trace and its members set. The list is in the order of the second run. */
void run_differences_find(difference_list *differences, struct run_outline runs[2]);
