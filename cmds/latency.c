/* tracer latency */
#include "utils/show/text/latency.h"

#include "cmds/filter_options.h"
#include "cmds/probing.h"
#include "cmds/reading.h"
#include "cmds/recording.h"
#include "cmds/shown_values.h"

struct latency_options {
	uint64_t interval;
	bool by_task;
};

static const struct option_spec options[] = {
	{ OPTION("by-goroutine", 0, NULL, store_flag, struct latency_options, by_task),
	  "a histogram for each goroutine or thread" },
	{ OPTION("task", 0, NULL, store_flag, struct latency_options, by_task) },
	{ OPTION("interval", 'i', "TIME", store_seconds, struct latency_options, interval),
	  "with -p, print and start afresh this often (default: once, at the end)" },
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

	if (ok)
		show_values_of_totals(reading, wanted);
	free(wanted);
	return ok;
}

/* The rest need a call's callers, and only the matching calls are seen. */
static bool has_only_live_filters(const struct filter_options *given)
{
	return !given->only.count && !given->notrace.count && !given->callers.count &&
	       !given->hide.count && !given->locations.count && !given->triggers.count &&
	       !given->tids.count && !given->goids.count && !given->depth && !given->size &&
	       !given->range && !given->trace && !given->follow;
}

static int run_latency(const struct invocation *invocation)
{
	const struct latency_options *given = invocation_options(invocation, &latency_group);
	struct filter_options filters = given_filters(invocation);

	if (!given->interval && !has_target_options(invocation))
		return reading_run(invocation, show_latency);
	if (!is_attaching(invocation))
		command_say("-i, --duration, --budget and --clock are for a running process; "
			    "add -p PID");
	else if (*(const bool *)invocation_options(invocation, &shown_values_group))
		command_say("-a reads a trace; 'tracer probe' shows a running process's values");
	else if (given->by_task || !has_only_live_filters(&filters))
		command_say("with -p, latency selects calls by -t and --where only; for other "
			    "filters or --by-goroutine, record a trace first");
	else
		return probing_run(
			invocation, (char *[]){ NULL }, invocation->operands[0],
			&(struct live_view_options){ .form = LIVE_HISTOGRAMS,
						     .interval = given->interval,
						     .filters = filters,
						     .no_values = !filters.where.count });
	return EXIT_FAILURE;
}

const struct command latency_command = {
	.name = "latency",
	.summary = "print a histogram of each matching function's durations",
	.operands = "PATTERN",
	.description = "Prints percentiles and a histogram of how long the calls of each matching "
		       "function took: in a trace, or with -p in a running process.",
	.min_operands = 1,
	.max_operands = 1,
	.groups = { &latency_group, &target_group, &filter_group, &selection_group, &display_group, &shown_values_group },
	.examples = {
		{ "tracer latency main.handle", "how the handler's durations are spread" },
		{ "tracer latency 'main.(*Store).' --by-goroutine",
		  "each method of a type, in each goroutine" },
		{ "tracer latency -p 1234 main.handle -i 1s", "watch a running service" },
	},
	.run = run_latency,
};
