/* The leak report: the tasks that were left over when their process, or the trace, ended. */
#pragma once

#include "utils/show/text/tasks.h"

/* The one that ended its program, by returning, by exit or by exec, was not left over. */
bool task_is_alive(const struct view *view, const struct task_stats_table *table, uint32_t id);

/* Grouped by where they stood. */
void survivors_print(struct view *view, const struct task_stats_table *tasks);
