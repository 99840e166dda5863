/* Turns a trace's times into dates. */
#pragma once

#include "utils/trace/read/reader.h"

/* What to add to a time to get nanoseconds since 1970; false if the trace does not say. */
bool wall_clock_offset(const struct trace *trace, uint64_t *offset);
