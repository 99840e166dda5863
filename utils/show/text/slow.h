/* Prints a function's slowest calls and explains each. */
#pragma once

#include "utils/show/text/view.h"

enum {
	MAX_SLOW_CALLS = 100
};

/*
 * The calls are chosen from `view`, among the functions that are `wanted` by `pattern`. They are
 * explained from `whole`, the same trace without filters, since the cause may be anywhere.
 */
bool slow_print(struct view *view, struct view *whole, const char *pattern, const bool *wanted,
		size_t count, struct error *error);
