/* tracer slow */
#include "utils/show/text/slow.h"

#include "cmds/filter_options.h"
#include "cmds/reading.h"
#include "cmds/shown_values.h"

struct slow_options {
	uint64_t count;
};

static const struct option_spec options[] = {
	{ OPTION("count", 'n', "N", store_count, struct slow_options, count),
	  "explain the N slowest calls (default: 3)" },
};

static const struct option_group slow_group = {
	OPTION_GROUP("Slow", options, struct slow_options),
	.defaults = &(const struct slow_options){ .count = 3 },
};

static bool show_slow(struct reading *reading, struct view *view, struct error *error)
{
	const struct slow_options *given = invocation_options(reading->invocation, &slow_group);
	bool *wanted = reading_find_operand(reading, view, error);
	struct view *whole = wanted ? reading_reopen_unfiltered(reading, view, false, error) : NULL;
	bool ok = whole && slow_print(view, whole, reading->invocation->operands[0], wanted,
				      given->count, error);

	free(wanted);
	return ok;
}

static int run_slow(const struct invocation *invocation)
{
	return reading_run(invocation, show_slow);
}

const struct command slow_command = {
	.name = "slow",
	.summary = "explain a function's slowest calls",
	.operands = "FUNCTION",
	.description = "Prints a function's slowest calls, each with its call tree beside a typical "
		       "call's. For each long wait it follows who ended it and what that one was "
		       "doing, and it names the call in which the time was really spent.\n"
		       "Filters choose among the calls; an explanation draws on the whole trace.",
	.min_operands = 1,
	.max_operands = 1,
	.groups = { &slow_group, &filter_group, &selection_group, &display_group, &shown_values_group },
	.examples = {
		{ "tracer slow main.handle", "why the three slowest requests were slow" },
		{ "tracer slow main.handle -n 1 -r 10s~", "the slowest after the first ten seconds" },
	},
	.run = run_slow,
};
