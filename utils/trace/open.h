/* The way into the reader. */
#pragma once

#include "utils/trace/read/reader.h"

/* Opens a trace or a uftrace.data directory. `filter` must outlive it; NULL hides nothing. */
struct trace *trace_open(const char *directory, const struct filter *filter, struct error *error);
