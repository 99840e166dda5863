/* Prints what a trace says about its machine and its program. */
#pragma once

#include "utils/show/text/view.h"

void info_print(struct view *view);

/* The functions that the trace names, with their addresses and sizes. */
void info_print_symbols(struct view *view);
