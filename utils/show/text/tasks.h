/* Views with a line for each task. */
#pragma once

#include "utils/show/analysis/task_stats.h"
#include "utils/show/text/view.h"

/*
 * The function that a task runs, or failing that its program. `stats` may be NULL. The name lasts
 * as long as the view.
 */
const char *task_name(const struct view *view, uint32_t task, const struct task_stats *stats);

/* Whether it passes --tid and --goid, and is not hidden as one of the runtime's own. */
bool task_is_listed(const struct view *view, uint32_t task, const struct task_stats *stats);

/* For `graph --task`: who started whom. */
void tasks_print_tree(struct view *view);

/* For `info --task`. */
void tasks_print_list(struct view *view);
