/*
 * The waits that were under way where a trace breaks off. The recorder notes each long wait while
 * it lasts. If that note is its task's last record, the wait lasted to the end.
 */
#pragma once

#include "utils/trace/read/tasks.h"

/* Keeps the end position of each task's last segment. */
void standing_find_last_segments(struct task_table *tasks);

/* For an EVENT_STANDING that ends a segment: makes it an unfinished wait, or returns false. */
bool standing_becomes_wait(const struct task_table *tasks, uint64_t end_position,
			   struct task_event *event);
