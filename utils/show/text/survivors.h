/* The leak report: the tasks that were left over when their process, or the trace, ended. */
#pragma once

#include "utils/show/text/tasks.h"

/* The one that ended its program, by returning, by exit or by exec, was not left over. */
bool task_is_alive(const struct view *view, const struct task_stats_table *table, uint32_t id);

/* Is told what the next lines are about. */
struct survivor_listener {
	void *context;
	void (*group)(void *context, uint32_t first_task, uint64_t count);
	void (*deadlocks)(void *context);
};

/* Grouped by where they stood. `listener` may be NULL. */
void survivors_print(struct view *view, const struct task_stats_table *tasks,
		     const struct survivor_listener *listener);
