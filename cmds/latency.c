/* tracer latency */
#include "utils/view/latency.h"

#include "cmds/filter_options.h"
#include "cmds/reading.h"

struct latency_options {
	bool by_task;
};

static const struct option_spec options[] = {
	{ OPTION("by-goroutine", 0, NULL, store_flag, struct latency_options, by_task),
	  "a histogram for each goroutine or thread" },
	{ OPTION("task", 0, NULL, store_flag, struct latency_options, by_task) },
};

static const struct option_group latency_group = {
	OPTION_GROUP("Latency", options, struct latency_options),
};

static bool show_latency(struct reading *reading, struct view *view, struct error *error)
{
	const struct latency_options *given =
		invocation_options(reading->invocation, &latency_group);
	bool *wanted = reading_find_operand(reading, view, error);
	bool ok = wanted && latency_print(view, wanted, given->by_task, error);

	free(wanted);
	return ok;
}

static int run_latency(const struct invocation *invocation)
{
	return reading_run(invocation, show_latency);
}

const struct command latency_command = {
	.name = "latency",
	.summary = "print a histogram of each matching function's durations",
	.operands = "PATTERN",
	.description = "Prints percentiles and a histogram of how long the calls of each matching "
		       "function took.",
	.min_operands = 1,
	.max_operands = 1,
	.groups = { &latency_group, &filter_group, &selection_group, &display_group },
	.examples = {
		{ "tracer latency main.handle", "how the handler's durations are spread" },
		{ "tracer latency 'main.(*Store).' --by-goroutine",
		  "each method of a type, in each goroutine" },
	},
	.run = run_latency,
};
