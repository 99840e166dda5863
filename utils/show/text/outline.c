/* Draws a tree as indented lines, at any depth. */
#include "utils/show/text/outline.h"

enum {
	BRANCH_WIDTH = 3
};

static bool has_branch(const struct outline *outline, uint32_t node)
{
	const struct outline_node *nodes = outline->nodes;

	return !outline->blank_margin || nodes[nodes[nodes[node].parent].first_child].next_sibling;
}

static void print_stems(struct output *out, const struct buffer *stems)
{
	if (stems->bytes)
		output_bytes(out, stems->bytes, stems->size);
}

/* Leaves in `stems` what the node's descendants are drawn beside. */
static void print_node(const struct outline *outline, uint32_t node, bool with_branch,
		       struct buffer *stems, struct output *out)
{
	outline->print_margin(outline->context, node);
	print_stems(out, stems);
	if (with_branch) {
		output_text(out, " +-");
		buffer_add_text(stems, outline->nodes[node].next_sibling ? " | " : "   ");
	}
	outline->print_label(outline->context, node);
	output_char(out, '\n');
}

/* The node after a leaf, or `root` at the end. */
static uint32_t climb(const struct outline *outline, uint32_t node, uint32_t root,
		      struct buffer *stems, struct output *out)
{
	for (; node != root; node = outline->nodes[node].parent) {
		uint32_t sibling = outline->nodes[node].next_sibling;

		if (sibling && outline->blank_margin) {
			output_text(out, outline->blank_margin);
			print_stems(out, stems);
			output_char(out, '\n');
		}
		if (has_branch(outline, node))
			stems->size -= BRANCH_WIDTH;
		if (sibling)
			return sibling;
	}
	return root;
}

void outline_print(const struct outline *outline, uint32_t root, struct output *out)
{
	struct buffer stems = { 0 };
	uint32_t node = root;

	do {
		uint32_t child = outline->nodes[node].first_child;

		print_node(outline, node, node != root && has_branch(outline, node), &stems, out);
		node = child ? child : climb(outline, node, root, &stems, out);
	} while (node != root && !out->is_closed);
	buffer_free(&stems);
}
