/* tracer graph */
#include "utils/show/text/graph.h"

#include "cmds/filter_options.h"
#include "cmds/reading.h"
#include "cmds/shown_values.h"
#include "utils/show/text/tasks.h"

static bool store_top(const struct option_spec *option, const char *value, void *field,
		      struct error *error)
{
	return store_count(option, value, field, error) &&
	       (*(uint64_t *)field || fail(error, "0 would show nothing; give at least 1"));
}

static const struct option_spec options[] = {
	{ OPTION("output-fields", 'f', "LIST", store_text, struct graph_options, fields),
	  "the columns, from total and self, each also with -avg, -min or -max; addr; alloc and "
	  "objects, each also with self-" },
	{ OPTION("tree", 0, NULL, store_flag, struct graph_options, as_tree),
	  "nest each goroutine, and each request's handler, under the call that began it" },
	{ OPTION("top", 0, "N", store_top, struct graph_options, top),
	  "an overview: --tree with only the N nodes that matter most" },
	{ OPTION("task", 0, NULL, store_flag, struct graph_options, by_task),
	  "the tree of goroutines or threads instead" },
};

static const struct option_group graph_group = {
	OPTION_GROUP("Graph", options, struct graph_options),
};

static bool show_graph(struct reading *reading, struct view *view, struct error *error)
{
	const struct graph_options *given = invocation_options(reading->invocation, &graph_group);
	const char *pattern = reading->invocation->operands[0];
	bool *wanted = NULL;

	if (given->by_task && (pattern || given->fields || given->as_tree || given->top))
		return fail(error, "--task shows tasks, in fixed columns; leave out FUNCTION, -f, "
				   "--tree and --top");
	if (given->by_task) {
		tasks_print_tree(view);
		show_values_of_totals(reading, NULL);
		return true;
	}
	if (pattern) {
		wanted = reading_find_operand(reading, view, error);
		if (!wanted)
			return false;
	}

	bool ok = graph_print(view, given, pattern, wanted, error);

	if (ok)
		show_values_of_totals(reading, wanted);
	free(wanted);
	return ok;
}

static int run_graph(const struct invocation *invocation)
{
	const struct graph_options *given = invocation_options(invocation, &graph_group);

	if (given->as_tree || given->top)
		imply_follow(invocation);
	return reading_run(invocation, show_graph);
}

const struct command graph_command = {
	.name = "graph",
	.summary = "merge the calls into a call tree",
	.operands = "[FUNCTION]",
	.description = "Merges calls that have the same callers into one tree, with counts and "
		       "times. With FUNCTION, it shows the stacks that lead there and the tree below.",
	.max_operands = 1,
	.groups = { &graph_group, &filter_group, &selection_group, &display_group, &shown_values_group },
	.examples = {
		{ "tracer graph -D 3", "the top of the whole program's tree" },
		{ "tracer graph --top 40", "an overview, with goroutines under their starters" },
		{ "tracer graph -f +self main.handle", "who calls main.handle, and what it calls" },
	},
	.run = run_graph,
};
