/* tracer replay */
#include "cmds/replay.h"

#include <sys/stat.h>

#include "cmds/filter_options.h"
#include "cmds/shown_values.h"
#include "utils/show/analysis/test_runs.h"
#include "utils/show/text/replay_diff.h"
#include "utils/show/text/replay_tree.h"
#include "utils/show/text/report.h"

#define REPLAY(name, letter, value, store, field)                                                  \
	OPTION(name, letter, value, store, struct replay_options, field)

static const struct option_spec options[] = {
	{ REPLAY("output-fields", 'f', "LIST", store_text, fields),
	  "the columns, from duration, pid, tid, thread, addr, time, delta, elapsed, task and "
	  "module; +LIST adds to the default; none for none" },
	{ REPLAY("tree", 0, NULL, store_flag, as_tree),
	  "nest each goroutine, and each request's handler, under the call that began it; implies "
	  "--follow" },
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

struct diff_options {
	const char *other;
};

static const struct option_spec diff_options[] = {
	{ OPTION("diff", 0, "DIR|TEST", store_text, struct diff_options, other),
	  "where the run in DIR parts from this one; or a failing run of a test from a passing "
	  "one" },
};

static const struct option_group diff_group = { OPTION_GROUP("Comparing", diff_options,
							     struct diff_options) };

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
	const struct replay_options *given = invocation_options(reading->invocation, &replay_group);

	if (live && live->is_wanted && !show_report(view, &live->report, error))
		return false;
	return (given->as_tree ? replay_print_tree : replay_print)(view, given, error);
}

void replay_imply_filters(const struct invocation *invocation)
{
	const struct replay_options *given = invocation_options(invocation, &replay_group);

	if (given->as_tree)
		imply_follow(invocation);
}

int replay_recorded(const struct invocation *invocation, const char *directory)
{
	return reading_run_recorded(invocation, directory, show_replay);
}

static const char *other_run(const struct invocation *invocation)
{
	return ((const struct diff_options *)invocation_options(invocation, &diff_group))->other;
}

/* Of several packages, those that have such a test take turns. */
static bool show_test_difference(struct reading *reading, struct view *view, struct error *error)
{
	const char *test = other_run(reading->invocation);
	bool has_test = false, has_shown = false;

	if (strchr(test, '/'))
		return fail(error,
			    "there is no trace %s, and --diff takes a whole test; to compare one "
			    "subtest, record it alone with go test -run",
			    test);
	for (size_t i = 0; i < reading->views.count; i++) {
		view = reading->views.items[i];
		if (!trace_has_test(view->trace, test))
			continue;
		has_test = true;
		has_shown |= replay_print_test_difference(view, test, error);
	}
	return has_test ? has_shown
			: fail(error,
			       "%s is neither a trace nor a test that ran; name another trace, or "
			       "a test as in --diff TestServe",
			       test);
}

static bool show_difference(struct reading *reading, struct view *view, struct error *error)
{
	if (reading->views.count != 2)
		return fail(error,
			    "--diff compares two traces; give -d once, and of several packages "
			    "name one, such as %s",
			    view->directory);
	replay_print_difference(view, reading->views.items[1]);
	return true;
}

static int run_replay(const struct invocation *invocation)
{
	const char *other = other_run(invocation);
	struct stat status;

	replay_imply_filters(invocation);
	if (!other)
		return reading_run(invocation, show_replay);
	if (stat(other, &status) != 0 && strstr(other, "Test"))
		return reading_run_several(invocation, NULL, show_test_difference);
	return reading_run_several(invocation, other, show_difference);
}

const struct command replay_command = {
	.name = "replay",
	.summary = "print the calls in the order they happened",
	.description = "Prints a trace's calls as nested text with their durations, and between "
		       "them where goroutines started and waited.",
	.groups = { &replay_group, &diff_group, &filter_group, &selection_group, &display_group, &shown_values_group },
	.examples = {
		{ "tracer replay -F main.main", "main.main and what it calls" },
		{ "tracer replay -F main.serve --follow --by-goroutine",
		  "the same with the goroutines that it starts, one after another" },
		{ "tracer replay -F main.serve --where 'id == 7' --tree", "one request, from end to end" },
		{ "tracer replay -d pass --diff fail", "the first places where two runs part" },
		{ "tracer replay -t 1ms -D 4", "the top four levels of what took a millisecond" },
		{ "tracer replay --goid 7 -r 2s~2.5s -f +elapsed",
		  "half a second of one goroutine, with times since the start" },
	},
	.run = run_replay,
};
