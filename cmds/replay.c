/* tracer replay */
#include "cmds/replay.h"

#include "cmds/shown_values.h"
#include "utils/show/text/replay.h"
#include "utils/show/text/report.h"

#define REPLAY(name, letter, value, store, field)                                                  \
	OPTION(name, letter, value, store, struct replay_options, field)

static const struct option_spec options[] = {
	{ REPLAY("output-fields", 'f', "LIST", store_text, fields),
	  "the columns, from duration, pid, tid, thread, addr, time, delta, elapsed, task and "
	  "module; +LIST adds to the default; none for none" },
	{ REPLAY("by-goroutine", 0, NULL, store_flag, by_task),
	  "one goroutine or thread after another, not by time" },
	{ REPLAY("column-view", 0, NULL, store_flag, column_view), "a column for each task" },
	{ REPLAY("column-offset", 0, "N", store_count, column_offset),
	  "levels between those columns (default: 8)" },
	{ REPLAY("task-newline", 0, NULL, store_flag, task_newline),
	  "a blank line where the task changes" },
	{ REPLAY("no-merge", 0, NULL, store_flag, no_merge), "two lines for a leaf call too" },
	{ REPLAY("no-comment", 0, NULL, store_flag, no_comment), "no name after a closing brace" },
	{ REPLAY("libname", 0, NULL, store_flag, libname), "append @library to library calls" },
	{ REPLAY("event-full", 0, NULL, store_flag, event_full),
	  "also the starts and waits that lie outside any call" },
	{ REPLAY("flat", 0, NULL, store_flag, flat),
	  "one unindented line for each entry and exit" },
};

const struct option_group replay_group = {
	OPTION_GROUP("Replay", options, struct replay_options),
	.defaults = &(const struct replay_options){ .column_offset = 8 },
};

struct live_report_options {
	bool is_wanted;
	struct report_options report;
};

#define REPORT(name, letter, value, store, field)                                                  \
	OPTION(name, letter, value, store, struct live_report_options, field)

static const struct option_spec live_options[] = {
	{ REPORT("report", 0, NULL, store_flag, is_wanted), "print a report before the replay" },
	{ REPORT("sort", 's', "LIST", store_text, report.sort),
	  "its order, as for 'tracer report'" },
	{ REPORT("avg-total", 0, NULL, store_constant, report.average),
	  "with the average, shortest and longest total time", .constant = AVERAGE_TOTAL },
	{ REPORT("avg-self", 0, NULL, store_constant, report.average), "the same of self time",
	  .constant = AVERAGE_SELF },
	{ REPORT("task", 0, NULL, store_flag, report.by_task),
	  "with a row for each goroutine or thread" },
};

const struct option_group live_report_group = { OPTION_GROUP("Report", live_options,
							     struct live_report_options) };

static bool show_report(struct view *view, const struct report_options *given, struct error *error)
{
	output_text(view->out, "#\n# tracer report\n#\n");
	if (given->by_task ? !report_tasks(&view, 1, given, error)
			   : !report_functions(&view, 1, NULL, given, error))
		return false;
	output_text(view->out, "\n#\n# tracer replay\n#\n");
	return true;
}

static bool show_replay(struct reading *reading, struct view *view, struct error *error)
{
	const struct live_report_options *live =
		invocation_options(reading->invocation, &live_report_group);

	if (live && live->is_wanted && !show_report(view, &live->report, error))
		return false;
	return replay_print(view, invocation_options(reading->invocation, &replay_group), error);
}

int replay_recorded(const struct invocation *invocation, const char *directory)
{
	return reading_run_recorded(invocation, directory, show_replay);
}

static int run_replay(const struct invocation *invocation)
{
	return reading_run(invocation, show_replay);
}

const struct command replay_command = {
	.name = "replay",
	.summary = "print the calls in the order they happened",
	.description = "Prints a trace's calls as nested text with their durations, and between "
		       "them where goroutines started and waited.",
	.groups = { &replay_group, &filter_group, &selection_group, &display_group, &shown_values_group },
	.examples = {
		{ "tracer replay -F main.main", "main.main and what it calls" },
		{ "tracer replay -F main.serve --follow --by-goroutine",
		  "the same with the goroutines that it starts, one after another" },
		{ "tracer replay -t 1ms -D 4", "the top four levels of what took a millisecond" },
		{ "tracer replay --goid 7 -r 2s~2.5s -f +elapsed",
		  "half a second of one goroutine, with times since the start" },
	},
	.run = run_replay,
};
