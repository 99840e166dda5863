/* For every function at once: its slowest calls, and a few others to hold them against. */
#pragma once

#include "utils/show/analysis/names.h"
#include "utils/show/analysis/slowest.h"

enum {
	LEADERS_PER_FUNCTION = 5,
	SAMPLED_PER_FUNCTION = 9,
};

/* What is needed to find a call again, and to time it. */
struct brief_call {
	uint64_t rank, start, end, cost;
	uint32_t task, function;
	bool is_whole; /* both ends were seen */
};

struct function_leaders {
	struct brief_call slowest[LEADERS_PER_FUNCTION]; /* longest first */
	struct brief_call sampled[SAMPLED_PER_FUNCTION];
	size_t slowest_count, sampled_count;
};

struct leaders {
	struct function_leaders **of; /* by the function that stands for a name; may be NULL */
	uint32_t *namesakes;
	size_t slots;
};

void leaders_find(struct leaders *leaders, struct trace *trace, struct names *names);
void leaders_free(struct leaders *leaders);

static inline struct call call_of_brief(const struct brief_call *brief)
{
	return (struct call){ .task = brief->task,
			      .function = brief->function,
			      .start = brief->start,
			      .end = brief->end,
			      .total_cost = brief->cost };
}

/* Sets the list to the sample of that function's name, as in struct slowest_calls. */
void leaders_sample(const struct leaders *leaders, uint32_t function, call_list *sample);
