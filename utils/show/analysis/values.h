/* Reads the values of a trace's calls. */
#pragma once

#include "utils/trace/read/reader.h"
#include "utils/trace/values/path.h"

/* For one thread; the trace must outlive it. */
struct value_decoder *trace_value_decoder(const struct trace *trace);

/* A copy that outlasts the walk or the visit, until its values are freed. */
struct call call_with_own_values(const struct call *call);
void call_free_values(const struct call *call);

/* Refuses a path that no function of the trace has, and names near ones. */
bool trace_check_value_path(const struct trace *trace, const char *option, const char *path,
			    struct error *error);
