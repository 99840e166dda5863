/* tracer graph */
#include "utils/show/text/graph.h"

#include "cmds/filter_options.h"
#include "cmds/reading.h"
#include "cmds/shown_values.h"
#include "utils/show/text/tasks.h"

static const struct option_spec options[] = {
	{ OPTION("output-fields", 'f', "LIST", store_text, struct graph_options, fields),
	  "the columns, from total and self, each also with -avg, -min or -max, and addr" },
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

	if (given->by_task && (pattern || given->fields))
		return fail(error,
			    "--task shows tasks, in fixed columns; leave out FUNCTION and -f");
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
		{ "tracer graph -f +self main.handle", "who calls main.handle, and what it calls" },
	},
	.run = run_graph,
};
