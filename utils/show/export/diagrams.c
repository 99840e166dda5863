/* Who called whom and how often, in the languages of Graphviz and Mermaid. */
#include <ctype.h>
#include <inttypes.h>

#include "utils/base/escape.h"
#include "utils/show/analysis/call_tree.h"
#include "utils/show/export/export.h"

#define MERMAID_SCRIPT "https://cdn.jsdelivr.net/npm/mermaid@11/dist/mermaid.min.js"

/* In quotes; `print_byte` gets the bytes of the printable form. */
static void print_label(struct output *out, const char *text,
			void (*print_byte)(struct output *, char))
{
	struct buffer printable = { 0 };

	buffer_add_printable(&printable, text);
	output_char(out, '"');
	for (size_t i = 0; i < printable.size; i++)
		print_byte(out, (char)printable.bytes[i]);
	output_char(out, '"');
	buffer_free(&printable);
}

/* ---- Graphviz: a node for each function ---- */

static void print_dot_byte(struct output *out, char byte)
{
	if (byte == '"' || byte == '\\')
		output_char(out, '\\');
	output_char(out, byte);
	if (byte == '&')
		output_text(out, "amp;");
}

static uint64_t edge_key(const struct call_tree *tree, const struct tree_node *node)
{
	return (uint64_t)tree->nodes.items[node->parent].function << 32 | node->function;
}

/* A node goes by its name, so the root must not have a function's. For the caller to free. */
static char *root_name(const struct view *view, const struct call_tree *tree)
{
	vector_for_each(node, &tree->nodes)
		if (!strcmp(names_text(view->names, node->function), program_name(view->trace)))
			return xasprintf("%s (program)", program_name(view->trace));
	return xstrdup(program_name(view->trace));
}

static void print_dot_edges(struct view *view, const struct call_tree *tree, const char *root)
{
	const struct tree_node *nodes = tree->nodes.items;
	struct map calls = { 0 }; /* by edge, plus 1; an edge leaves it once printed */

	for (size_t i = 1; i < tree->nodes.count; i++) {
		uint64_t key = edge_key(tree, &nodes[i]), so_far = map_get(&calls, key);

		map_put(&calls, key, MAX(so_far, 1) + nodes[i].calls);
	}
	for (size_t i = 1; i < tree->nodes.count && !view->out->is_closed; i++) {
		uint64_t key = edge_key(tree, &nodes[i]), count = map_get(&calls, key);
		uint32_t parent = nodes[i].parent;

		if (!count)
			continue;
		map_remove(&calls, key);
		output_text(view->out, "    ");
		print_label(view->out,
			    parent ? names_text(view->names, nodes[parent].function) : root,
			    print_dot_byte);
		output_text(view->out, " -> ");
		print_label(view->out, names_text(view->names, nodes[i].function), print_dot_byte);
		output_printf(view->out, " [xlabel = \"%" PRIu64 "\"]\n", count - 1);
	}
	map_free(&calls);
}

bool export_graphviz(struct view *view, struct error *error UNUSED)
{
	struct call_tree tree;

	call_tree_build(&tree, view->trace, view->names);

	char *root = root_name(view, &tree);

	output_text(view->out, "digraph ");
	print_label(view->out, program_name(view->trace), print_dot_byte);
	output_text(view->out, " {\n");
	print_dot_edges(view, &tree, root);
	output_text(view->out, "}\n");
	free(root);
	call_tree_free(&tree);
	return true;
}

/* ---- Mermaid: a node for each call stack, in a web page ---- */

/* Mermaid's numeric entities mean nothing to HTML, to Markdown or to Mermaid's own grammar. */
static void print_mermaid_byte(struct output *out, char byte)
{
	if ((uint8_t)byte >= 0x80 || isalnum((uint8_t)byte))
		output_char(out, byte);
	else
		output_printf(out, "#%d;", byte);
}

bool export_mermaid(struct view *view, struct error *error UNUSED)
{
	struct output *out = view->out;
	struct call_tree tree;

	call_tree_build(&tree, view->trace, view->names);
	output_text(out, "<!DOCTYPE html>\n<meta charset=\"utf-8\">\n<title>Call graph</title>\n"
			 "<pre class=\"mermaid\">\nflowchart TB\n  n0[");
	print_label(out, program_name(view->trace), print_mermaid_byte);
	output_text(out, "]\n");
	for (size_t i = 1; i < tree.nodes.count && !out->is_closed; i++) {
		const struct tree_node *node = &tree.nodes.items[i];

		output_printf(out, "  n%" PRIu32 " -->|%" PRIu64 "| n%zu[", node->parent,
			      node->calls, i);
		print_label(out, names_text(view->names, node->function), print_mermaid_byte);
		output_text(out, "]\n");
	}
	output_text(out, "</pre>\n<script src=\"" MERMAID_SCRIPT "\"></script>\n"
			 "<script>mermaid.initialize({ maxTextSize: 1e9, maxEdges: 1e9, "
			 "flowchart: { useMaxWidth: false } });</script>\n");
	call_tree_free(&tree);
	return true;
}
