/* A call tree in which each goroutine, and each request's handler, lies under the call that began
 * it. */
#pragma once

#include "utils/show/analysis/call_tree.h"
#include "utils/show/analysis/joins.h"

/*
 * A node's times are still those of its own calls. Its outside_waits are for a timer, the network
 * or the kernel, in the main goroutine or one that ends; no other task accounts for those.
 */
void nested_tree_build(struct call_tree *tree, struct trace *trace, struct names *names,
		       const struct joins *joins, bool folds_initialisation);
