/* Prints what samples tell of the time that no probe sees. */
#pragma once

#include "utils/show/analysis/profile.h"
#include "utils/show/text/table.h"

/* Refuses a trace that was not sampled. */
bool samples_check_trace(const struct view *view, struct error *error);

/* Each function's self running time, split by the code and the line that it was in. */
void samples_print_split(const struct profile *profile, enum table_format format,
			 struct view *view);

/* A few comment lines to go under a report, unless there is nothing of weight to say. */
void samples_print_unseen(const struct profile *profile, struct view *view);

/* The largest shares of one call's samples, a line each, if there are enough to tell. */
void samples_print_shares(const struct sample_profile *samples, int indent, struct view *view);

/* The same for each function with enough samples. `begin` is told the name before its lines. */
void samples_print_shares_by_call(const struct profile *profile, struct view *view,
				  void (*begin)(void *context, const char *name), void *context);
