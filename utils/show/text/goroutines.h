/* Prints who started whom, grouped by start function, and who was left at the end. */
#pragma once

#include "utils/show/text/view.h"

void goroutines_print(struct view *view, bool is_one_moment);
