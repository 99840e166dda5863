/* Prints who started whom, grouped by start function, and who was left at the end. */
#pragma once

#include "utils/view/tasks.h"

void goroutines_print(struct view *view);

/* The second half alone: the tasks that had not finished, grouped by where they stood. */
void survivors_print(struct view *view, const struct task_table *tasks);
