/* Calls merged by their stack, for the flame graph, and by their caller. */
#pragma once

#include "utils/show/analysis/call_tree.h"

/* A node of the call tree, with the figures of its whole subtree. */
struct flame_node {
	uint32_t node;
	uint64_t running, calls;
	double share; /* the largest that it has of the time, the running time or the calls */
};

/* All calls from one function to another. Recursion counts once in the times. */
struct call_edge {
	uint32_t caller, callee;
	uint64_t calls, total, running;
	uint32_t open; /* while they are summed: how often it lies on the path */
};

/* Each list has its largest first. */
struct stacks {
	struct call_tree tree;
	VECTOR(struct flame_node) flame; /* a parent comes before its children */
	VECTOR(struct call_edge) edges;
};

void stacks_gather(struct stacks *stacks, struct trace *trace, struct names *names);
void stacks_free(struct stacks *stacks);
