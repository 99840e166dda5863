/* Follows each error and recovered panic of a trace from the call where it began. */
#pragma once

#include "utils/show/analysis/names.h"
#include "utils/show/analysis/origins.h"

/* Whether any function's results of type error were recorded. */
bool trace_has_errors_recorded(const struct trace *trace);

void error_flow_follow(struct origins *origins, struct trace *trace, struct names *names);
