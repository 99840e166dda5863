/* The call graph as a tree that folds: the whole, or the part below one function. */
#include "utils/show/analysis/call_tree.h"
#include "utils/show/tui/screen.h"

struct shown_branch {
	uint32_t node, depth;
};

typedef VECTOR(struct shown_branch) branch_list;

static const struct graph_column {
	const char *heading;
	enum column_unit unit;
	size_t offset; /* in a tree_node */
} columns[] = {
	{ "Total time", UNIT_TIME, offsetof(struct tree_node, total) },
	{ "Self time", UNIT_TIME, offsetof(struct tree_node, self) },
	{ "Calls", UNIT_COUNT, offsetof(struct tree_node, calls) },
};

struct graph_screen {
	struct screen screen;
	struct call_tree whole, part;
	const struct call_tree *tree;	    /* one of the two */
	const char **names;		    /* by function */
	const char *subject;		    /* of `part` */
	bool *is_folded;		    /* by node */
	const struct graph_column *sort_by; /* NULL for the order first called */
	branch_list rows;
};

static const struct graph_column *first_column(const struct screen *screen)
{
	return trace_summary(screen->view->trace)->untimed ? &columns[COUNT_OF(columns) - 1]
							   : columns;
}

static uint64_t figure(const struct tree_node *node, const struct graph_column *column)
{
	return *(const uint64_t *)((const char *)node + column->offset);
}

static const struct tree_node *node_at(const struct graph_screen *self, size_t index)
{
	return &self->tree->nodes.items[self->rows.items[index].node];
}

static int compare_branches(const void *left, const void *right, void *context)
{
	const struct graph_screen *self = context;
	const struct tree_node *nodes = self->tree->nodes.items;

	return COMPARE(figure(&nodes[((const struct shown_branch *)left)->node], self->sort_by),
		       figure(&nodes[((const struct shown_branch *)right)->node], self->sort_by));
}

/* The child to be listed first goes on top. */
static void push_children(struct graph_screen *self, branch_list *stack, uint32_t parent,
			  uint32_t depth)
{
	const struct tree_node *nodes = self->tree->nodes.items;
	size_t first = stack->count;

	for (uint32_t child = nodes[parent].first_child; child; child = nodes[child].next_sibling)
		vector_push(stack, (struct shown_branch){ child, depth });
	for (size_t low = first, high = stack->count; low + 1 < high; low++) {
		struct shown_branch swapped = stack->items[--high];

		stack->items[high] = stack->items[low];
		stack->items[low] = swapped;
	}
	if (self->sort_by && stack->count > first + 1)
		qsort_r(stack->items + first, stack->count - first, sizeof(struct shown_branch),
			compare_branches, self);
}

/* Leaves the cursor on the node, if that is listed. */
static void list_rows(struct graph_screen *self, uint32_t node)
{
	branch_list stack = { 0 };

	self->rows.count = self->screen.cursor = 0;
	push_children(self, &stack, TREE_ROOT, 0);
	while (stack.count) {
		struct shown_branch branch = stack.items[--stack.count];

		if (branch.node == node)
			self->screen.cursor = self->rows.count;
		vector_push(&self->rows, branch);
		if (!self->is_folded[branch.node])
			push_children(self, &stack, branch.node, branch.depth + 1);
	}
	self->screen.count = self->rows.count;
	vector_free(&stack);
}

static void show_tree(struct graph_screen *self, const struct call_tree *tree)
{
	free(self->is_folded);
	self->tree = tree;
	self->is_folded = xcalloc(tree->nodes.count, sizeof(bool));
	list_rows(self, TREE_ROOT);
}

static void load(struct screen *screen)
{
	struct graph_screen *self = (struct graph_screen *)screen;
	size_t count = (size_t)trace_summary(screen->view->trace)->functions + 1;

	call_tree_build(&self->whole, screen->view->trace, screen->view->names);
	self->names = xcalloc(count, sizeof(*self->names));
	vector_for_each(node, &self->whole.nodes)
		self->names[node->function] = names_text(screen->view->names, node->function);
	show_tree(self, &self->whole);
}

static bool focus(struct screen *screen, const char *function)
{
	struct graph_screen *self = (struct graph_screen *)screen;
	size_t count = (size_t)trace_summary(screen->view->trace)->functions + 1;

	if (!function) {
		if (self->tree != &self->whole)
			show_tree(self, &self->whole);
		return true;
	}

	bool *wanted = xcalloc(count, sizeof(bool));
	bool is_known = false;
	node_list sites = { 0 };

	for (size_t id = 1; id < count; id++)
		is_known |= wanted[id] = self->names[id] && !strcmp(self->names[id], function);
	if (is_known) {
		call_tree_free(&self->part);
		call_tree_extract(&self->part, &self->whole, wanted, &sites);
		self->subject = function;
		show_tree(self, &self->part);
	}
	vector_free(&sites);
	free(wanted);
	return is_known;
}

static void describe(const struct screen *screen, struct buffer *title, struct buffer *heading)
{
	const struct graph_screen *self = (const struct graph_screen *)screen;

	buffer_add_text(title, "Call graph");
	if (self->tree == &self->part)
		buffer_printf(title, " of %s", self->subject);
	for (const struct graph_column *column = first_column(screen);
	     column < columns + COUNT_OF(columns); column++)
		add_heading(heading, column->heading, column == self->sort_by);
	buffer_add_text(heading, "    Function");
}

static void fill_row(const struct screen *screen, size_t index, struct row *row)
{
	const struct graph_screen *self = (const struct graph_screen *)screen;
	const struct tree_node *node = node_at(self, index);
	const struct function_info *function = trace_function(screen->view->trace, node->function);
	const char *mark = self->is_folded[self->rows.items[index].node] ? "+ " : "- ";

	for (const struct graph_column *column = first_column(screen);
	     column < columns + COUNT_OF(columns); column++)
		add_figure(&row->figures, column->unit, figure(node, column));
	buffer_add_text(&row->figures, "  ");
	buffer_add_text(&row->label, node->first_child ? mark : "  ");
	buffer_add_text(&row->label, self->names[node->function]);
	row->function = self->names[node->function];
	row->depth = self->rows.items[index].depth;
	row->file = function->file;
	row->line = function->line;
}

/* Folding leaves the node's own children in sight. */
static void fold_below(struct graph_screen *self, uint32_t top, bool folds, bool reaches_all)
{
	const struct tree_node *nodes = self->tree->nodes.items;
	bool *is_within = xcalloc(self->tree->nodes.count, sizeof(bool));

	is_within[top] = true;
	self->is_folded[top] = false;
	for (size_t i = (size_t)top + 1; i < self->tree->nodes.count; i++) {
		is_within[i] = reaches_all ? is_within[nodes[i].parent] : nodes[i].parent == top;
		if (is_within[i])
			self->is_folded[i] = folds;
	}
	free(is_within);
}

static uint32_t longest_child(const struct graph_screen *self, uint32_t parent)
{
	const struct tree_node *nodes = self->tree->nodes.items;
	const struct graph_column *column = first_column(&self->screen);
	uint32_t longest = nodes[parent].first_child;

	for (uint32_t child = longest; child; child = nodes[child].next_sibling)
		if (figure(&nodes[child], column) > figure(&nodes[longest], column))
			longest = child;
	return longest ? longest : parent;
}

static bool act(struct screen *screen, enum action action)
{
	struct graph_screen *self = (struct graph_screen *)screen;

	if (!screen_has_cursor(screen))
		return false;

	uint32_t node = self->rows.items[screen->cursor].node;

	switch (action) {
	case ACTION_CHOOSE:
		self->is_folded[node] = !self->is_folded[node];
		break;
	case ACTION_FOLD:
	case ACTION_UNFOLD:
		fold_below(self, node, action == ACTION_FOLD, false);
		break;
	case ACTION_FOLD_ALL:
	case ACTION_UNFOLD_ALL:
		fold_below(self, node, action == ACTION_FOLD_ALL, true);
		break;
	case ACTION_LONGEST_CHILD:
		self->is_folded[node] = false;
		node = longest_child(self, node);
		screen->cursor_line++;
		break;
	case ACTION_SORT:
		self->sort_by = self->sort_by ? self->sort_by + 1 : first_column(screen);
		if (self->sort_by == columns + COUNT_OF(columns))
			self->sort_by = NULL;
		break;
	default:
		return false;
	}
	list_rows(self, node);
	return true;
}

static void free_screen(struct screen *screen)
{
	struct graph_screen *self = (struct graph_screen *)screen;

	call_tree_free(&self->whole);
	call_tree_free(&self->part);
	vector_free(&self->rows);
	free(self->names);
	free(self->is_folded);
	free(self);
}

struct screen *graph_screen_create(struct view *view)
{
	static const struct screen_kind kind = { describe,     fill_row,   free_screen,
						 .load = load, .act = act, .focus = focus };
	struct graph_screen self = { .screen = { .kind = &kind, .view = view } };

	return xmemdup(&self, sizeof(self));
}
