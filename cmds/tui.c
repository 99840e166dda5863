/* tracer tui */
#include "utils/show/tui/tui.h"

#include <stdio.h>
#include <unistd.h>

#include "cmds/filter_options.h"
#include "cmds/reading.h"
#include "cmds/shown_values.h"

static const struct option_spec options[] = {
	{ OPTION("output-fields", 'f', "LIST", store_text, struct report_options, fields),
	  "the report's columns, as for 'tracer report'" },
	{ OPTION("sort", 's', "LIST", store_text, struct report_options, sort),
	  "the report's first order" },
};

static const struct option_group tui_group = {
	OPTION_GROUP("Report", options, struct report_options),
};

static bool browse(struct reading *reading, struct view *view, struct error *error)
{
	struct view *twin = reading_open(reading, view->directory, error);

	if (!twin)
		return false;

	enum tui_outcome outcome =
		tui_run(view, twin, invocation_options(reading->invocation, &tui_group), error);

	if (outcome == TUI_ABANDONED) {
		fflush(stdout);
		_exit(EXIT_SUCCESS);
	}
	reading_close_last(reading);
	return outcome == TUI_ENDED;
}

static int run_tui(const struct invocation *invocation)
{
	return reading_run_into(invocation, NULL, browse, false);
}

const struct command tui_command = {
	.name = "tui",
	.summary = "browse a trace on the terminal",
	.description = "Shows the call graph, the report, the goroutines and each one's replay, with "
		       "folding, searching and sorting. Enter on a wait goes to its waker; h lists the keys.",
	.groups = { &tui_group, &filter_group, &selection_group, &display_group, &shown_values_group },
	.examples = {
		{ "tracer tui", "browse tracer.data" },
		{ "tracer tui -F main.handle -s p99", "only the handler, with the worst tails first" },
	},
	.run = run_tui,
};
