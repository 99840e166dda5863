/* The way into the reader. */
#pragma once

#include "utils/trace/read/reader.h"

/* Opens a trace or a uftrace.data directory. `filter` must outlive it; NULL hides nothing. */
struct trace *trace_open(const char *directory, const struct filter *filter, struct error *error);

/* Adds the path of each trace of a suite, or else the directory itself. The caller frees them. */
void trace_list_members(const char *directory, text_list *paths);
