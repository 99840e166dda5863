/* Reads the values of a trace's calls. */
#pragma once

#include "utils/payload/path.h"
#include "utils/trace/reader.h"

/* For one thread; the trace must outlive it. */
struct value_decoder *trace_value_decoder(const struct trace *trace);

/* Refuses a path that no function of the trace has, and names near ones. */
bool trace_check_value_path(const struct trace *trace, const char *option, const char *path,
			    struct error *error);
