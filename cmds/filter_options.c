/* The options that choose calls. */
#include "cmds/filter_options.h"

#include <stdio.h>

#include "cmds/common_options.h"
#include "utils/recording/process/perf_source.h"
#include "utils/trace/filter/kernel_events.h"

#define FILTER(name, letter, value, store, field)                                                  \
	OPTION(name, letter, value, store, struct filter_options, field)

static bool store_trace_off(const struct option_spec *option, const char *value UNUSED, void *field,
			    struct error *error)
{
	return store_text(option, "off", field, error);
}

static const struct option_spec filters[] = {
	{ FILTER("filter", 'F', "FUNC", store_list, only), "only FUNC and what it calls" },
	{ FILTER("follow", 0, NULL, store_flag, follow),
	  "add the goroutines that the selected calls start" },
	{ FILTER("notrace", 'N', "FUNC", store_list, notrace), "drop FUNC and what it calls" },
	{ FILTER("caller-filter", 'C', "FUNC", store_list, callers),
	  "only the calls that lead to FUNC" },
	{ FILTER("hide", 'H', "FUNC", store_list, hide), "drop FUNC but keep what it calls" },
	{ FILTER("depth", 'D', "N", store_text, depth),
	  "at most N levels, counted afresh at each -F match" },
	{ FILTER("time-filter", 't', "TIME", store_text, time),
	  "drop calls shorter than TIME, such as 1.5ms" },
	{ FILTER("size-filter", 'Z', "BYTES", store_text, size),
	  "drop functions with less code than this" },
	{ FILTER("loc-filter", 'L', "PATH[@hide]", store_list, locations),
	  "select, or hide, functions by source file" },
	{ FILTER("trigger", 'T', "FUNC@ACTION", store_list, triggers),
	  "act at FUNC: depth=N, time=TIME, trace_on, trace_off, read=page-fault, color=red and "
	  "more" },
	{ FILTER("trace", 0, "on|off", store_text, trace),
	  "whether calls count before the first trace_on trigger" },
	{ FILTER("disable", 0, NULL, store_trace_off, trace) },
	{ FILTER("match", 0, "regex|glob", store_text, match),
	  "how to read a pattern (default: regex)" },
	{ FILTER("no-libcall", 0, NULL, store_flag, no_libcall), "drop library calls" },
	{ FILTER("no-sched", 0, NULL, store_flag, no_sched), "drop waits, but keep other events" },
	{ FILTER("no-sched-preempt", 0, NULL, store_flag, no_sched_preempt),
	  "drop the waits of a task that could have run" },
	{ FILTER("Event", 'E', "EVENT", store_list, events),
	  "add the kernel's events that --list-event names, even under --no-event" },
	{ FILTER("event", 0, "EVENT", store_list, events) },
};

const struct option_group filter_group = {
	OPTION_GROUP("Filters", filters, struct filter_options),
};

static const struct option_spec selections[] = {
	{ FILTER("goid", 0, "LIST", store_list, goids), "only these goroutines" },
	{ FILTER("tid", 0, "LIST", store_list, tids), "only these threads" },
	{ FILTER("time-range", 'r', "START~STOP", store_text, range),
	  "only this period: times since the start with a unit, or else timestamps" },
	{ FILTER("where", 0, "CONDITION", store_list, where),
	  "only the calls with such values, and what they call: 'id == 42', 'err != nil'" },
	{ FILTER("show-runtime", 0, NULL, store_flag, show_noise),
	  "show start-up code and the compiler's thunks" },
};

const struct option_group selection_group = {
	OPTION_GROUP("Selection", selections, struct filter_options),
};

static struct filter_options with_selection(const struct invocation *invocation,
					    struct filter_options options)
{
	const struct filter_options *selection = invocation_options(invocation, &selection_group);

	if (selection) {
		options.goids = selection->goids;
		options.tids = selection->tids;
		options.range = selection->range;
		options.where = selection->where;
		options.show_noise = selection->show_noise;
	}
	options.no_event = common_options(invocation)->no_event;
	return options;
}

struct filter_options given_filters(const struct invocation *invocation)
{
	const struct filter_options *given = invocation_options(invocation, &filter_group);

	return with_selection(invocation, given ? *given : (struct filter_options){ 0 });
}

struct filter_options given_selection(const struct invocation *invocation)
{
	struct filter_options given = given_filters(invocation);
	struct filter_options selection =
		with_selection(invocation, (struct filter_options){ .follow = given.follow });

	/* The recording has obeyed it, and kept the events that were asked for by name. */
	selection.no_event = false;
	return selection;
}

struct filter_options given_recording_filters(const struct invocation *invocation)
{
	const struct filter_options *given = invocation_options(invocation, &filter_group);
	struct filter_options options = given ? *given : (struct filter_options){ 0 };

	options.no_event = common_options(invocation)->no_event;
	return options;
}

void imply_follow(const struct invocation *invocation)
{
	((struct filter_options *)invocation_options(invocation, &filter_group))->follow = true;
}

int list_events(void)
{
	for (const struct kernel_event_name *known = kernel_event_names; known->name; known++)
		printf("[event] %-16s %s\n", known->name, known->meaning);
	if (!perf_events_are_allowed())
		command_say("none of these can be recorded here: " PERF_REFUSED);
	return EXIT_SUCCESS;
}
