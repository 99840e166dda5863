/* The durations of chosen functions' calls, by function or by function and task. */
#pragma once

#include "utils/base/map.h"
#include "utils/show/analysis/histogram.h"
#include "utils/show/analysis/names.h"

struct latency {
	uint32_t function, task; /* the task is 0 for all together */
	struct histogram durations;
	uint64_t cost;	    /* tracer's own, which was taken out of them */
	uint64_t cut_short; /* calls left out because an end of theirs was not seen */
};

/* All zeros is an empty one. */
struct latency_table {
	VECTOR(struct latency) rows;
	struct map numbers; /* of rows, from 1 */
};

/* `wanted` is indexed by function. */
void latency_table_build(struct latency_table *table, struct trace *trace, struct names *names,
			 const bool *wanted, bool by_task);

void latency_table_free(struct latency_table *table);
