/* Prints every call and event, for programs rather than people. */
#pragma once

#include "utils/show/text/view.h"

/* One line for each entry, exit and event, task by task. */
bool dump_raw(struct view *view, struct error *error);

/* JSON Lines, in the order of time: one object for each call and event. */
bool dump_json(struct view *view, struct error *error);

/* The fields that say how a call ended, each after its comma. */
const char *dump_json_exit_fields(enum call_exit how);
