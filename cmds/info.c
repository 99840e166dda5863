/* tracer info */
#include "utils/show/text/info.h"

#include "cmds/reading.h"
#include "cmds/shown_values.h"
#include "utils/show/text/tasks.h"

struct info_options {
	bool tasks, symbols;
};

static const struct option_spec options[] = {
	{ OPTION("task", 0, NULL, store_flag, struct info_options, tasks),
	  "list the goroutines and threads instead" },
	{ OPTION("symbols", 0, NULL, store_flag, struct info_options, symbols),
	  "list the functions instead" },
};

static const struct option_group info_group = {
	OPTION_GROUP("Info", options, struct info_options),
};

static bool show_info(struct reading *reading, struct view *view, struct error *error UNUSED)
{
	const struct info_options *given = invocation_options(reading->invocation, &info_group);

	reading->says_every_caveat = true;
	if (given->symbols) {
		names_spell_for_programs(view->names);
		info_print_symbols(view);
	}
	if (given->tasks)
		tasks_print_list(view);
	if (!given->symbols && !given->tasks)
		info_print(view);
	show_values_of_totals(reading, NULL);
	return true;
}

static int run_info(const struct invocation *invocation)
{
	return reading_run(invocation, show_info);
}

const struct command info_command = {
	.name = "info",
	.summary = "describe a trace",
	.description = "Prints where and how a trace was recorded, how its program ended, and what "
		       "it holds.",
	.groups = { &info_group, &shown_values_group },
	.examples = {
		{ "tracer info", "the machine, the command line, the exit status and the size" },
		{ "tracer info --task", "every goroutine and thread" },
	},
	.run = run_info,
};
