/* Chooses the nodes of a call tree that matter most. */
#pragma once

#include "utils/show/analysis/call_tree.h"

struct overview_node {
	bool is_kept;
	uint32_t parent;  /* the nearest ancestor that is kept */
	uint32_t skipped; /* callers between the two, which only pass their time on */
	uint32_t omitted; /* other nodes that are left out below it */
};

/* Keeps at most `count` nodes besides the root. Returns one item for each node, to be freed. */
struct overview_node *overview_choose(const struct call_tree *tree, size_t count);
