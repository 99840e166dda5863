/* The call tree for formats that spell out every stack in full. */
#include "utils/show/export/stacks.h"

void stacks_build(struct call_tree *tree, struct view *view)
{
	call_tree_build(tree, view->trace, view->names);
	if (call_tree_limit_depth(tree, MAX_STACK_LEVELS))
		view_note(view,
			  "stacks deeper than %d calls keep only their first %d and their last",
			  MAX_STACK_LEVELS, MAX_STACK_LEVELS - 1);
}
