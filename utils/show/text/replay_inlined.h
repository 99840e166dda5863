/* The inlined functions that replay shows around the calls and events that were made in them. */
#pragma once

#include "utils/show/text/view.h"

struct shown_inlined {
	const char *name;
	uint32_t depth; /* of the calls in it */
};

/* Those that a task's lines have opened, outermost first. */
typedef VECTOR(struct shown_inlined) inlined_stack;

/* Sets `callers` to those of an entry or an event, outermost first; for an exit, to none. */
void find_inlined_callers(struct view *view, const struct step *step, text_list *callers);

/* How many of the open ones stay open for a line at `depth` that has these callers. */
size_t count_inlined_staying(const inlined_stack *open, uint32_t depth, const text_list *callers,
			     size_t *callers_open);
