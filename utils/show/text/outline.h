/* Draws a tree as indented lines, at any depth. */
#pragma once

#include "utils/show/text/output.h"

/* Nodes are known by their index; as a link, 0 means none. */
struct outline_node {
	uint32_t parent, first_child, next_sibling;
};

static inline void outline_prepend(struct outline_node *nodes, uint32_t parent, uint32_t child)
{
	nodes[child].parent = parent;
	nodes[child].next_sibling = nodes[parent].first_child;
	nodes[parent].first_child = child;
}

/* A line is a node's margin, the branches, and its label. */
struct outline {
	const struct outline_node *nodes;
	void *context;
	void (*print_margin)(void *context, uint32_t node);
	void (*print_label)(void *context, uint32_t node);
	/*
	 * If set, the layout is uftrace's: an only child stands straight under its parent, and a
	 * line with this margin parts siblings.
	 */
	const char *blank_margin;
};

void outline_print(const struct outline *outline, uint32_t root, struct output *out);
