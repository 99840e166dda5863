/* tracer goroutines */
#include "utils/show/text/goroutines.h"

#include "cmds/common_options.h"
#include "cmds/filter_options.h"
#include "cmds/reading.h"
#include "cmds/recording.h"
#include "cmds/shown_values.h"
#include "utils/recording/recorder/glance.h"

struct goroutines_options {
	uint64_t pid;
};

static const struct option_spec options[] = {
	{ OPTION("pid", 'p', "PID", store_pid, struct goroutines_options, pid),
	  "show this running process's goroutines and their stacks, instead of a trace's" },
};

static const struct option_group goroutines_group = {
	OPTION_GROUP("Goroutines", options, struct goroutines_options),
};

static bool show_goroutines(struct reading *reading, struct view *view, struct error *error UNUSED)
{
	goroutines_print(view, false);
	show_values_of_totals(reading, NULL);
	return true;
}

static bool show_moment(struct reading *reading UNUSED, struct view *view,
			struct error *error UNUSED)
{
	goroutines_print(view, true);
	output_char(view->out, '\n');
	output_printf(view->out, "# The process stood still for %s.\n",
		      trace_fact(view->trace, PAUSE_FACT));
	vector_for_each(caveat, trace_caveats(view->trace))
		view_note(view, "%s", *caveat);
	return true;
}

static int show_process(const struct invocation *invocation, pid_t pid)
{
	struct error error;
	char *temporary = temporary_trace_create(&error);

	if (!temporary)
		return command_fail(&error);

	int status = glance_at(pid, temporary, &error)
			     ? reading_run_recorded(invocation, temporary, show_moment)
			     : command_fail(&error);

	temporary_trace_remove(temporary);
	return status;
}

static int run_goroutines(const struct invocation *invocation)
{
	const struct goroutines_options *given = invocation_options(invocation, &goroutines_group);

	return given->pid ? show_process(invocation, (pid_t)given->pid)
			  : reading_run(invocation, show_goroutines);
}

const struct command goroutines_command = {
	.name = "goroutines",
	.summary = "show who started whom, and who never finished",
	.description = "Prints the tree of who started whom, grouped by start function, with "
		       "lifetimes and time by state. Then it lists those that were alive at the end, "
		       "with their open calls and what they waited on: a leak report, which also names "
		       "deadlocks. With -p it shows a running process instead, without changing it.",
	.groups = { &goroutines_group, &filter_group, &selection_group, &display_group, &shown_values_group },
	.examples = {
		{ "tracer goroutines -p 1234", "what every goroutine of a hung service is doing" },
		{ "tracer goroutines --srcline", "with the go statement that starts each group" },
		{ "tracer goroutines --show-runtime", "with the runtime's own goroutines" },
	},
	.run = run_goroutines,
};
