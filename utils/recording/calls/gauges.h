/* Turns the gauges that probes read into events. */
#pragma once

#include "utils/recording/calls/task.h"

/* False if the record makes no sense. */
bool gauges_check(struct planner *planner, struct gauge_record *record);

/* These concern the task's innermost call. */
void gauges_enter(struct task *task, uint64_t time, uint8_t gauges, enum call_origin origin);
void gauges_leave(struct task *task, uint64_t time, enum call_exit how);
bool gauges_are_missing(const struct task *task);
