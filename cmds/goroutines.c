/* tracer goroutines */
#include "utils/show/text/goroutines.h"

#include "cmds/filter_options.h"
#include "cmds/reading.h"
#include "cmds/shown_values.h"

static bool show_goroutines(struct reading *reading, struct view *view, struct error *error UNUSED)
{
	goroutines_print(view);
	show_values_of_totals(reading, NULL);
	return true;
}

static int run_goroutines(const struct invocation *invocation)
{
	return reading_run(invocation, show_goroutines);
}

const struct command goroutines_command = {
	.name = "goroutines",
	.summary = "show who started whom, and who never finished",
	.description = "Prints the tree of who started whom, grouped by start function, with "
		       "lifetimes and time by state. Then it lists those that were alive at the end, "
		       "with their open calls and what they waited on: a leak report.",
	.groups = { &filter_group, &selection_group, &display_group, &shown_values_group },
	.examples = {
		{ "tracer goroutines --srcline", "with the go statement that starts each group" },
		{ "tracer goroutines --show-runtime", "with the runtime's own goroutines" },
	},
	.run = run_goroutines,
};
