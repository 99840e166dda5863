/* Prints histograms of how long calls took. */
#pragma once

#include "utils/show/analysis/histogram.h"
#include "utils/show/text/view.h"

/* "NAME: N calls", the percentiles and the bars. `cut_short` calls had no known duration. */
void latency_print_histogram(struct output *out, const char *name,
			     const struct histogram *durations, uint64_t cut_short);

/* One for each function that is `wanted`, or with `by_task` for each task that called it. */
bool latency_print(struct view *view, const bool *wanted, bool by_task, struct error *error);
