/* Tells whom a slow call waited for, and names the call in which its time was really spent. */
#pragma once

#include "utils/show/analysis/time_tree.h"
#include "utils/show/text/view.h"

/* For a view that leads from the words to the calls. */
struct cause_listener {
	void *context;
	/* The next line names this call. The verdict is the one line that starts with "Cause". */
	void (*line)(void *context, const struct call *call, bool is_verdict);
	/* The slow call waited for this task, directly or not. */
	void (*hop)(void *context, struct period period);
};

/* `listener` may be NULL. False if the cause is only the largest of many small parts. */
bool slow_print_cause(struct view *view, const struct wait_index *waits, const struct call *call,
		      const struct cause_listener *listener);

/* "main.f(1) [the longest of 3 calls]", or "waiting: chan send at main.go:12, 3 times". */
void describe_time_node(struct view *view, const struct time_node *node, struct buffer *text);
