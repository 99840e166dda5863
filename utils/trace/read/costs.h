/* What tracer's own probes cost in a recording, as its trace states it. */
#pragma once

#include "utils/trace/read/descriptions.h"

struct costs {
	bool are_known; /* else all are zero */
	struct usual_costs usual;
	struct call_cost *by_function;
};

void costs_read(struct costs *costs, const struct descriptions *descriptions);
void costs_of_nothing(struct costs *costs, const struct descriptions *descriptions);
void costs_free(struct costs *costs);
