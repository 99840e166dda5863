/* Where some stretches of time went: a tree of call stacks, with waits as its leaves. */
#pragma once

#include "utils/show/analysis/samples.h"
#include "utils/show/analysis/waits.h"

/* A function, with its direct recursion folded in, or a reason for not running. */
struct time_node {
	uint32_t parent;
	enum task_state state; /* STATE_RUNNING for a function */
	uint32_t subject;      /* a function, the text of a reason, or what held it from running */
	uint64_t self, calls;  /* `calls` counts waits too */
	uint64_t cost;	       /* tracer's own time, which was taken out of `total` */
	uint64_t total, running;      /* with descendants; see time_tree_finish() */
	struct allocations allocated; /* likewise; of whole calls */
	/* The one call, with its values, or the one wait that had the most time here. */
	uint64_t heaviest_time;
	struct call call;
	const struct wait *wait;
};

/* Node 0 is the root, with the time outside all calls. A parent's index is below its children's. */
struct time_tree {
	VECTOR(struct time_node) nodes;
	struct map children;
	struct sample_counts samples; /* with a node in place of each function */
};

void time_tree_start(struct time_tree *tree);

/*
 * The stretches are by task, then by time. With `top`, stacks begin at that call. The trace must
 * have been opened without --tid and --goid.
 */
void time_tree_add(struct time_tree *tree, struct trace *trace, const stretch_list *stretches,
		   const struct call *top);

/* Works out the totals. */
void time_tree_finish(struct time_tree *tree);

/* The child of `parent` that stands for the same as `like`, a node of any tree; 0 if none does. */
uint32_t time_tree_find(const struct time_tree *tree, uint32_t parent,
			const struct time_node *like);

/* The deepest node that still holds much of the time of each node above it. */
uint32_t time_tree_heaviest(const struct time_tree *tree);

/* Adds the samples of a function's own time. */
void time_tree_samples(const struct time_tree *tree, uint32_t node, struct sample_counts *counts);

void time_tree_free(struct time_tree *tree);
