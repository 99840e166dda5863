/* Prints calls merged into a tree. */
#include "utils/show/text/graph.h"

#include <inttypes.h>

#include "utils/base/text.h"
#include "utils/show/analysis/nested_tree.h"
#include "utils/show/analysis/overview.h"
#include "utils/show/analysis/visit.h"
#include "utils/show/text/fields.h"
#include "utils/show/text/outline.h"

enum field_kind {
	SUM,
	AVERAGE,
	EXTREME,
	ADDRESS,
	ALLOCATED,
	OBJECTS,
};

static const struct graph_field {
	const char *name, *heading; /* the heading is as wide as the column */
	enum field_kind kind;
	size_t offset;
} graph_fields[] = {
	{ "total", "TOTAL TIME", SUM, offsetof(struct tree_node, total) },
	{ "self", " SELF TIME", SUM, offsetof(struct tree_node, self) },
	{ "addr", "   ADDRESS  ", ADDRESS, 0 },
	{ "total-avg", " TOTAL AVG", AVERAGE, offsetof(struct tree_node, total) },
	{ "total-min", " TOTAL MIN", EXTREME, offsetof(struct node_details, total_min) },
	{ "total-max", " TOTAL MAX", EXTREME, offsetof(struct node_details, total_max) },
	{ "self-avg", "  SELF AVG", AVERAGE, offsetof(struct tree_node, self) },
	{ "self-min", "  SELF MIN", EXTREME, offsetof(struct node_details, self_min) },
	{ "self-max", "  SELF MAX", EXTREME, offsetof(struct node_details, self_max) },
	{ "alloc", " ALLOCATED", ALLOCATED, 0 },
	{ "objects", "   OBJECTS", OBJECTS, 0 },
	{ "self-alloc", "SELF ALLOC", ALLOCATED, 0 },
	{ "self-objects", " SELF OBJS", OBJECTS, 0 },
};

struct graph {
	struct view *view;
	field_set fields;
	const struct call_tree *tree;
	const char *root_name;
	uint64_t top;
	/* By node, while a tree is printed; each is NULL unless it is needed. */
	struct allocations *allocated;
	struct overview_node *overview;
};

static void print_field(const struct graph *graph, const struct graph_field *field, uint32_t index)
{
	const struct tree_node *node = &graph->tree->nodes.items[index];
	struct output *out = graph->view->out;

	if (field->kind == ADDRESS) {
		output_printf(
			out, "  %12.0" PRIx64,
			trace_function(graph->view->trace, node_function(node->function))->address);
		return;
	}
	if (field->kind > ADDRESS) {
		struct allocations allocated = starts_with(field->name, "self")
						       ? node->self_allocated
						       : graph->allocated[index];

		if (field->kind == ALLOCATED)
			output_printf(out, "  %*s", DURATION_WIDTH,
				      brief_size(allocated.bytes).text);
		else
			output_printf(out, "  %*" PRIu64, DURATION_WIDTH, allocated.objects);
		return;
	}

	const struct node_details *details = &graph->tree->details.items[index];
	const char *figures = field->kind == EXTREME ? (const char *)details : (const char *)node;
	bool is_uncertain = starts_with(field->name, "self")
				    ? is_mostly_correction(node->self, details->self_cost)
				    : is_mostly_correction(node->total, details->total_cost);
	uint64_t value = *(const uint64_t *)(figures + field->offset);

	if (field->kind != SUM && !node->calls)
		output_repeat(out, ' ', 2 + DURATION_WIDTH);
	else
		view_print_time(graph->view, field->kind == AVERAGE ? value / node->calls : value,
				is_uncertain);
}

static void print_margin(void *context, uint32_t node)
{
	const struct graph *graph = context;

	for (size_t i = 0; i < COUNT_OF(graph_fields); i++)
		if (graph->fields & FIELD_BIT(i))
			print_field(graph, &graph_fields[i], node);
	if (graph->fields)
		output_text(graph->view->out, " : ");
}

static void print_name(const struct view *view, uint32_t marked)
{
	if (marked & NODE_IS_INITIALISATION)
		output_text(view->out, "package initialisation");
	else if (marked & NODE_IS_MESSAGE)
		output_printf(view->out, "-> %s",
			      trace_text(view->trace, marked % NODE_STARTS_TASK));
	else
		output_printf(view->out, "%s%s", marked & NODE_STARTS_TASK ? "go " : "",
			      names_text(view->names, node_function(marked)));
}

static void print_label(void *context, uint32_t index)
{
	const struct graph *graph = context;
	const struct tree_node *node = &graph->tree->nodes.items[index];
	const struct function_info *function =
		trace_function(graph->view->trace, node_function(node->function));
	struct overview_node chosen =
		graph->overview ? graph->overview[index] : (struct overview_node){ 0 };
	struct output *out = graph->view->out;

	if (chosen.skipped)
		output_printf(out, "... %" PRIu32 " level%s ... ", chosen.skipped,
			      plural(chosen.skipped));
	output_char(out, '(');
	output_number(out, index == TREE_ROOT ? 1 : node->calls);
	output_text(out, ") ");
	if (index == TREE_ROOT)
		output_printable(out, graph->root_name);
	else if (node->function < NODE_STARTS_TASK)
		output_printable(out, names_text(graph->view->names, node->function));
	else
		print_name(graph->view, node->function);
	if (graph->view->srcline && function->line)
		output_printf(out, " [%s:%" PRIu32 "]", file_base_name(function->file),
			      function->line);
	if (chosen.omitted)
		output_printf(out, "  [%" PRIu32 " more below]", chosen.omitted);
}

/* Also makes the margin of a line without figures. */
static void print_heading(const struct graph *graph, struct buffer *blank_margin)
{
	struct output *out = graph->view->out;

	output_text(out, "========== FUNCTION CALL GRAPH ==========\n");
	if (!graph->fields)
		return;
	for (size_t i = 0; i < COUNT_OF(graph_fields); i++)
		if (graph->fields & FIELD_BIT(i)) {
			const char *heading = graph_fields[i].heading;

			output_printf(out, "%c %s", blank_margin->size ? ' ' : '#', heading);
			buffer_printf(blank_margin, "  %*s", (int)strlen(heading), "");
		}
	output_text(out, graph->view->srcline ? "   FUNCTION [SOURCE]\n" : "   FUNCTION\n");
	buffer_add_text(blank_margin, " : ");
}

static struct allocations *total_allocations(const struct call_tree *tree)
{
	struct allocations *totals = xcalloc(tree->nodes.count, sizeof(*totals));

	for (size_t i = tree->nodes.count; --i;) {
		allocations_add(&totals[i], tree->nodes.items[i].self_allocated);
		allocations_add(&totals[tree->nodes.items[i].parent], totals[i]);
	}
	return totals;
}

static int compare_first_calls(const void *left, const void *right, void *context)
{
	const struct tree_node *nodes = context;
	uint32_t a = *(const uint32_t *)left, b = *(const uint32_t *)right;

	return nodes[a].first_start != nodes[b].first_start
		       ? COMPARE(nodes[a].first_start, nodes[b].first_start)
		       : COMPARE(a, b);
}

static void link_overview(const struct graph *graph, struct outline_node *links)
{
	node_list kept = { 0 };

	for (uint32_t i = 1; i < graph->tree->nodes.count; i++)
		if (graph->overview[i].is_kept)
			vector_push(&kept, i);
	if (kept.count)
		qsort_r(kept.items, kept.count, sizeof(*kept.items), compare_first_calls,
			graph->tree->nodes.items);
	while (kept.count--)
		outline_prepend(links, graph->overview[kept.items[kept.count]].parent,
				kept.items[kept.count]);
	vector_free(&kept);
}

static void print_tree(struct graph *graph, uint32_t root)
{
	const struct call_tree *tree = graph->tree;
	struct outline_node *links = xcalloc(tree->nodes.count, sizeof(*links));
	struct buffer blank_margin = { 0 };

	graph->allocated = has_allocations(graph->view->trace) ? total_allocations(tree) : NULL;
	graph->overview = graph->top ? overview_choose(tree, graph->top) : NULL;
	if (graph->overview)
		link_overview(graph, links);
	for (size_t i = 0; i < tree->nodes.count && !graph->overview; i++) {
		const struct tree_node *node = &tree->nodes.items[i];

		links[i] = (struct outline_node){ node->parent, node->first_child,
						  node->next_sibling };
	}
	print_heading(graph, &blank_margin);
	/* An overview has a line for each node, and no more. */
	outline_print(&(struct outline){ links, graph, print_margin, print_label,
					 graph->overview ? NULL : buffer_text(&blank_margin) },
		      root, graph->view->out);
	output_char(graph->view->out, '\n');
	buffer_free(&blank_margin);
	free(graph->allocated);
	free(graph->overview);
	free(links);
}

static void print_backtrace(const struct view *view, const struct call_tree *tree, uint32_t site,
			    size_t number)
{
	const struct tree_node *nodes = tree->nodes.items;
	node_list path = { 0 };

	output_printf(view->out, " backtrace #%zu: hit %" PRIu64, number, nodes[site].calls);
	if (!trace_summary(view->trace)->untimed) {
		output_text(view->out, ", time ");
		output_duration(view->out, nodes[site].total);
	}
	output_char(view->out, '\n');
	for (uint32_t node = site; node != TREE_ROOT; node = nodes[node].parent)
		vector_push(&path, nodes[node].function);
	for (size_t depth = 0; depth < path.count; depth++) {
		uint32_t function = path.items[path.count - 1 - depth];

		output_printf(view->out, "   [%zu] ", depth);
		print_name(view, function);
		output_printf(view->out, " (0x%" PRIx64 ")\n",
			      trace_function(view->trace, node_function(function))->address);
	}
	output_char(view->out, '\n');
	vector_free(&path);
}

static int compare_sites(const void *left, const void *right, void *context)
{
	const struct tree_node *a = (struct tree_node *)context + *(const uint32_t *)left;
	const struct tree_node *b = (struct tree_node *)context + *(const uint32_t *)right;

	return a->total != b->total ? COMPARE(b->total, a->total) : COMPARE(b->calls, a->calls);
}

static void print_function(struct graph *graph, const struct call_tree *whole, const bool *wanted)
{
	struct view *view = graph->view;
	struct call_tree part;
	node_list sites = { 0 };

	call_tree_extract(&part, whole, wanted, &sites);
	if (sites.count) {
		uint32_t first = part.nodes.items[TREE_ROOT].first_child;

		qsort_r(sites.items, sites.count, sizeof(*sites.items), compare_sites,
			whole->nodes.items);
		output_text(view->out, "=============== BACKTRACE ===============\n");
		for (size_t i = 0; i < sites.count && !view->out->is_closed; i++)
			print_backtrace(view, whole, sites.items[i], i);
		graph->tree = &part;
		print_tree(graph, part.nodes.items[first].next_sibling ? TREE_ROOT : first);
		graph->tree = whole;
	} else {
		view_note(view, "the filters leave no call of %s", graph->root_name);
	}
	vector_free(&sites);
	call_tree_free(&part);
}

static bool choose_fields(struct graph *graph, const char *given, struct error *error)
{
	const struct trace *trace = graph->view->trace;

	graph->fields = FIELD_BIT(0);
	for (size_t i = 0; i < COUNT_OF(graph_fields); i++)
		if (graph_fields[i].kind > ADDRESS && !starts_with(graph_fields[i].name, "self"))
			graph->fields |= FIELD_BIT(i);
	if (!fields_parse(FIELD_TABLE(graph_fields), given, &graph->fields, error))
		return false;
	for (size_t i = 0; i < COUNT_OF(graph_fields); i++)
		if (graph_fields[i].kind > ADDRESS
			    ? !has_allocations(trace)
			    : graph_fields[i].kind < ADDRESS && trace_summary(trace)->untimed)
			graph->fields &= ~FIELD_BIT(i);
	return has_allocations(trace) || !fields_name_allocations(given) ||
	       refuse_missing_allocations(error);
}

static void build_nested(struct call_tree *tree, struct view *view, bool folds_initialisation)
{
	struct joins joins;

	joins_find(&joins, view->trace);
	view_note_and_free(view, joins_describe_limit(&joins));
	nested_tree_build(tree, view->trace, view->names, &joins, folds_initialisation);
	vector_for_each(message, &joins.messages)
		if (join_doubt(message->state)) {
			view_note(view, "some requests to %s are not followed, since %s",
				  trace_text(view->trace, message->peer),
				  join_doubt(message->state));
			break;
		}
	joins_free(&joins);
}

bool graph_print(struct view *view, const struct graph_options *options, const char *pattern,
		 const bool *wanted, struct error *error)
{
	struct call_tree tree;
	struct graph graph = { .view = view,
			       .tree = &tree,
			       .root_name = pattern ? pattern : program_name(view->trace),
			       .top = options->top };
	bool nests = options->as_tree || options->top;

	if (!choose_fields(&graph, options->fields, error) ||
	    (nests && !view_needs_times(view, options->top ? "--top" : "--tree", error)))
		return false;
	if (nests)
		build_nested(&tree, view, options->top && !wanted);
	else
		call_tree_build_with_details(&tree, view->trace, view->names);
	output_printf(view->out, "# Function Call Graph for '%s'\n", graph.root_name);
	if (wanted)
		print_function(&graph, &tree, wanted);
	else
		print_tree(&graph, TREE_ROOT);
	view->came_out_empty = !wanted && !tree.nodes.items[TREE_ROOT].first_child;
	call_tree_free(&tree);
	return true;
}
