/* Folded stacks, which flame graph tools draw: "main;parse;read 12". */
#include "utils/base/escape.h"
#include "utils/base/units.h"
#include "utils/show/analysis/visit.h"
#include "utils/show/export/export.h"
#include "utils/show/export/stacks.h"

#define USUAL_MAX_SAMPLES 1000000

struct folding {
	struct view *view;
	uint64_t sample_time; /* 0 counts calls */
	struct buffer stack, name;
};

static uint64_t choose_sample_time(uint64_t total)
{
	uint64_t time = NS_PER_US;

	while (time < NS_PER_SECOND && total / time > USUAL_MAX_SAMPLES)
		time *= 10;
	return time;
}

/* A semicolon would part the name, and a number after its last space would be read as a count. */
static void push_frame(struct folding *folding, uint32_t function)
{
	folding->name.size = 0;
	buffer_add_printable(&folding->name, names_text(folding->view->names, function));
	if (folding->stack.size)
		buffer_add_byte(&folding->stack, ';');
	for (const char *next = buffer_text(&folding->name); *next; next++) {
		if (*next == ';' || (*next == ' ' && !next[1 + strspn(next + 1, "0123456789.")]))
			buffer_printf(&folding->stack, "\\x%02x", *next);
		else
			buffer_add_byte(&folding->stack, (uint8_t)*next);
	}
}

static void pop_frame(struct buffer *stack)
{
	const uint8_t *separator = memrchr(stack->bytes, ';', stack->size);

	stack->size = separator ? (size_t)(separator - stack->bytes) : 0;
}

static void print_line(const struct folding *folding, const char *leaf, uint64_t count)
{
	struct output *out = folding->view->out;

	if (!count)
		return;
	output_bytes(out, folding->stack.bytes, folding->stack.size);
	output_text(out, leaf);
	output_char(out, ' ');
	output_number(out, count);
	output_char(out, '\n');
}

static void print_node(const struct folding *folding, const struct tree_node *node)
{
	uint64_t sample = folding->sample_time;

	if (!sample) {
		print_line(folding, "", node->calls);
		return;
	}
	print_line(folding, "", running_time(node->self, node->self_idle) / sample);
	print_line(folding, ";[waiting]", node->self_idle.waiting / sample);
	print_line(folding, ";[runnable]", node->self_idle.runnable / sample);
}

static void print_tree(struct folding *folding, const struct tree_node *nodes)
{
	uint32_t node = nodes[TREE_ROOT].first_child;

	while (node && !folding->view->out->is_closed) {
		push_frame(folding, nodes[node].function);
		print_node(folding, &nodes[node]);

		uint32_t next = nodes[node].first_child;

		for (; !next && node; node = nodes[node].parent) {
			pop_frame(&folding->stack);
			next = nodes[node].next_sibling;
		}
		node = next;
	}
}

bool export_flame_graph(struct view *view, uint64_t sample_time, struct error *error)
{
	struct folding folding = { .view = view, .sample_time = sample_time };
	struct call_tree tree;

	if (sample_time && !view_needs_times(view, "--sample-time", error))
		return false;
	stacks_build(&tree, view);
	if (!sample_time && !trace_summary(view->trace)->untimed)
		folding.sample_time = choose_sample_time(tree.nodes.items[TREE_ROOT].total);
	if (!sample_time && folding.sample_time > NS_PER_US)
		view_note(view,
			  "a sample is %s, and stacks with less time are left out; "
			  "--sample-time sets another",
			  brief_time(folding.sample_time).text);
	buffer_room(&folding.stack, 1);
	print_tree(&folding, tree.nodes.items);
	buffer_free(&folding.stack);
	buffer_free(&folding.name);
	call_tree_free(&tree);
	return true;
}
