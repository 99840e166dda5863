/* The leak report's words on locks: who holds one, and which are deadlocked. */
#pragma once

#include "utils/show/analysis/deadlocks.h"
#include "utils/show/text/view.h"

/* A line, if the holder is known. */
void print_lock_holder(struct view *view, const struct stuck_lock *lock, int indent);
void deadlocks_print(struct view *view, const struct task_stats_table *tasks,
		     const struct stuck_locks *stuck);
