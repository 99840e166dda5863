/*
 * A walk has three parts. The segment reader reads blocks. Each task's reader works through its
 * segments as far as the next step that is shown. walk.c picks whose step is delivered next.
 */
#pragma once

#include "utils/trace/read/selection.h"

/* The rest of a walk's functions are in reader.h. */
struct trace_walk *walk_begin(const struct selection *selection,
			      const struct walk_options *options);
