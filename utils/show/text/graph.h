/* Prints calls merged into a tree. */
#pragma once

#include "utils/show/text/view.h"

struct graph_options {
	const char *fields;
	bool by_task, as_tree;
	uint64_t top; /* how many nodes to keep, or 0 for all */
};

/* `wanted` says which functions `pattern` names; both are NULL for the whole program. */
bool graph_print(struct view *view, const struct graph_options *options, const char *pattern,
		 const bool *wanted, struct error *error);
