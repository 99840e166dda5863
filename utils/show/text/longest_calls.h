/* Prints each function's longest call with its values, to go under a view that has only totals. */
#pragma once

#include "utils/show/text/view.h"

/* `wanted` is by function, or NULL for all. */
void longest_calls_print(struct view *view, const bool *wanted, bool names_trace);
