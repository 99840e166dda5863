/* Tells whom a slow call waited for, and names the call in which its time was really spent. */
#pragma once

#include "utils/show/analysis/time_tree.h"
#include "utils/show/text/view.h"

void slow_print_cause(struct view *view, const struct wait_index *waits, const struct call *call);

/* For a function's node: its longest call with the values, and how many calls there were. */
void describe_calls(struct view *view, const struct time_node *node, struct buffer *text);

/* For a wait's node: "waiting: chan send at main.go:12". */
void describe_idling(const struct view *view, const struct time_node *node, struct buffer *text);
