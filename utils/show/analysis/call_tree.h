/* Calls merged by their call stack. Nothing here recurses, so any depth is fine. */
#pragma once

#include "utils/base/map.h"
#include "utils/show/analysis/names.h"

enum {
	TREE_ROOT = 0
};

/* In a node's function, where tasks are nested. */
enum node_mark {
	NODE_STARTS_TASK = 1 << 28,
	NODE_IS_MESSAGE = 1 << 29, /* the rest is the text of its peer */
	NODE_IS_INITIALISATION = 1 << 30,
};

static inline uint32_t node_function(uint32_t marked)
{
	return marked < NODE_IS_MESSAGE ? marked % NODE_STARTS_TASK : 0;
}

/* Nodes are known by their index, and a parent's is lower than its children's. */
struct tree_node {
	uint32_t function, parent;
	uint32_t first_child, next_sibling; /* 0 for none; in the order first called */
	uint64_t calls, total, self;
	struct idle_time self_idle;
	struct allocations self_allocated;
	uint64_t first_start;
};

struct node_details {
	uint64_t total_min, total_max, self_min, self_max;
	uint64_t total_cost, self_cost; /* sums of tracer's own time, which was taken out */
	uint64_t outside_waits;		/* see nested_tree.h */
};

/* The root has no function; its total is that of its children. */
struct call_tree {
	VECTOR(struct tree_node) nodes;
	VECTOR(struct node_details) details; /* by node; empty unless asked for */
	/* While it is built: nodes hashed by parent and function; a map is 4 times as big. */
	uint32_t *slots;
	size_t slot_count, used_slots;
};

/* Of every call that the filter shows. */
void call_tree_build(struct call_tree *tree, struct trace *trace, struct names *names);
void call_tree_build_with_details(struct call_tree *tree, struct trace *trace, struct names *names);

/* For building one, with details, in another way. */
void call_tree_begin(struct call_tree *tree);
uint32_t call_tree_child(struct call_tree *tree, uint32_t parent, uint32_t function);
void call_tree_add_call(struct call_tree *tree, uint32_t node, const struct call *call);
void call_tree_finish(struct call_tree *tree);

typedef VECTOR(uint32_t) node_list;

/*
 * Makes `part` of the subtrees at the outermost calls of the functions that are `wanted`, which is
 * indexed by function. Lists the nodes of `tree` where they start in `sites`.
 */
void call_tree_extract(struct call_tree *part, const struct call_tree *tree, const bool *wanted,
		       node_list *sites);

/*
 * Moves every node that lies below `levels` up to that level, under its ancestor on the one before.
 * Counts and self times stay right, but not the totals of that level. False if none was deeper.
 */
bool call_tree_limit_depth(struct call_tree *tree, uint32_t levels);

void call_tree_free(struct call_tree *tree);
