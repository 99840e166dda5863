/* The call tree for formats that spell out every stack in full. */
#pragma once

#include "utils/show/analysis/call_tree.h"
#include "utils/show/text/view.h"

/*
 * Such output grows with the square of the depth, so calls below this level are put on it, with
 * their own counts and self times.
 */
enum {
	MAX_STACK_LEVELS = 1024
};

/* Leaves a note on the view if any stack was shortened. */
void stacks_build(struct call_tree *tree, struct view *view);
