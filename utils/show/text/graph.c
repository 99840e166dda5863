/* Prints calls merged into a tree. */
#include "utils/show/text/graph.h"

#include <inttypes.h>

#include "utils/base/text.h"
#include "utils/show/analysis/call_tree.h"
#include "utils/show/analysis/visit.h"
#include "utils/show/text/fields.h"
#include "utils/show/text/outline.h"

enum field_kind {
	SUM,
	AVERAGE,
	EXTREME,
	ADDRESS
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
};

struct graph {
	struct view *view;
	field_set fields;
	const struct call_tree *tree;
	const char *root_name;
};

static void print_field(const struct graph *graph, const struct graph_field *field, uint32_t index)
{
	const struct tree_node *node = &graph->tree->nodes.items[index];
	struct output *out = graph->view->out;

	if (field->kind == ADDRESS) {
		output_printf(out, "  %12.0" PRIx64,
			      trace_function(graph->view->trace, node->function)->address);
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

static void print_label(void *context, uint32_t index)
{
	const struct graph *graph = context;
	const struct tree_node *node = &graph->tree->nodes.items[index];
	const struct function_info *function = trace_function(graph->view->trace, node->function);
	struct output *out = graph->view->out;

	output_char(out, '(');
	output_number(out, index == TREE_ROOT ? 1 : node->calls);
	output_text(out, ") ");
	output_printable(out, index == TREE_ROOT ? graph->root_name
						 : names_text(graph->view->names, node->function));
	if (graph->view->srcline && function->line)
		output_printf(out, " [%s:%" PRIu32 "]", file_base_name(function->file),
			      function->line);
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

static void print_tree(struct graph *graph, uint32_t root)
{
	const struct call_tree *tree = graph->tree;
	struct outline_node *links = xcalloc(tree->nodes.count, sizeof(*links));
	struct buffer blank_margin = { 0 };

	for (size_t i = 0; i < tree->nodes.count; i++) {
		const struct tree_node *node = &tree->nodes.items[i];

		links[i] = (struct outline_node){ node->parent, node->first_child,
						  node->next_sibling };
	}
	print_heading(graph, &blank_margin);
	outline_print(&(struct outline){ links, graph, print_margin, print_label,
					 buffer_text(&blank_margin) },
		      root, graph->view->out);
	output_char(graph->view->out, '\n');
	buffer_free(&blank_margin);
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

		output_printf(view->out, "   [%zu] %s (0x%" PRIx64 ")\n", depth,
			      names_text(view->names, function),
			      trace_function(view->trace, function)->address);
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

bool graph_print(struct view *view, const struct graph_options *options, const char *pattern,
		 const bool *wanted, struct error *error)
{
	const char *program = program_name(view->trace);
	struct call_tree tree;
	struct graph graph = { view, FIELD_BIT(0), &tree, pattern ? pattern : program };

	if (!fields_parse(FIELD_TABLE(graph_fields), options->fields, &graph.fields, error))
		return false;
	for (size_t i = 0; i < COUNT_OF(graph_fields); i++)
		if (trace_summary(view->trace)->untimed && graph_fields[i].kind != ADDRESS)
			graph.fields &= ~FIELD_BIT(i);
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
