/* tracer report */
#include "utils/show/text/report.h"

#include "cmds/filter_options.h"
#include "cmds/reading.h"
#include "cmds/shown_values.h"
#include "utils/show/text/errors.h"
#include "utils/show/text/samples.h"

static const char *const formats[] = { "normal", "json", "csv", NULL };

#define REPORT(name, letter, value, store, field)                                                  \
	OPTION(name, letter, value, store, struct report_options, field)

static const struct option_spec options[] = {
	{ REPORT("output-fields", 'f', "LIST", store_text, fields),
	  "the columns, from total and self, each also with -avg, -min, -max or -stdv; call, size; "
	  "running, waiting and runnable, each also with self-; p50, p90, p99, max; unwound, open; "
	  "overhead and self-overhead, which were taken out; alloc and objects, each also with "
	  "self-. "
	  "+LIST adds to the default; all for all" },
	{ REPORT("sort", 's', "LIST", store_text, sort),
	  "sort by these columns, or by func (default: running for Go, or else total)" },
	{ REPORT("avg-total", 0, NULL, store_constant, average),
	  "the average, shortest and longest total time", .constant = AVERAGE_TOTAL },
	{ REPORT("avg-self", 0, NULL, store_constant, average), "the same of self time",
	  .constant = AVERAGE_SELF },
	{ REPORT("task", 0, NULL, store_flag, by_task), "a row for each goroutine or thread" },
	{ REPORT("samples", 0, NULL, store_flag, by_sample),
	  "split each function's self time by the untraced or inlined code, and the line, that "
	  "samples found it in" },
	{ REPORT("errors", 0, NULL, store_flag, by_error),
	  "a row for each call where errors began, with their messages and where they went" },
	{ REPORT("by", 0, "VALUE", store_text, by_value),
	  "a row for each value of an argument or result, such as id or r.Method" },
	{ REPORT("diff", 0, "DIR", store_text, diff), "how the trace in DIR differs" },
	{ REPORT("diff-policy", 0, "LIST", store_text, diff_policy),
	  "from abs or no-abs, no-percent or percent, compact or full; each first is the default" },
	{ REPORT("sort-column", 0, "N", store_count, sort_column),
	  "sort a difference by 0, the base; 1, the other; or 2, the change (default)" },
	{ REPORT("json", 0, NULL, store_constant, format), "JSON Lines, with times in nanoseconds",
	  .constant = TABLE_JSON },
	{ REPORT("csv", 0, NULL, store_constant, format), "CSV, with times in nanoseconds",
	  .constant = TABLE_CSV },
	{ REPORT("format", 0, "FORMAT", store_choice, format), NULL, formats },
};

static const struct option_group report_group = {
	OPTION_GROUP("Report", options, struct report_options),
	.defaults = &(const struct report_options){ .sort_column = 2 },
};

/* Rows are joined by name, so each name must mean the same function in every trace. */
static void agree_on_names(const struct reading *reading, enum table_format format)
{
	vector_for_each(view, &reading->views) {
		if (format != TABLE_TEXT) {
			names_spell_for_programs((*view)->names);
			continue;
		}
		vector_for_each(other, &reading->views)
			if (other != view)
				names_keep_apart_from((*view)->names, (*other)->trace);
	}
}

static bool show_report(struct reading *reading, struct view *view UNUSED, struct error *error)
{
	const struct report_options *given = invocation_options(reading->invocation, &report_group);
	size_t count = reading->views.count - (given->diff != NULL);

	if (given->diff && (given->by_task || given->format != TABLE_TEXT))
		return fail(
			error,
			"--diff compares functions as text; leave out --task, --json and --csv");
	if (given->by_value && given->by_task)
		return fail(error, "--by and --task each choose the rows; give one of them");
	if (given->by_sample && (given->by_task || given->by_value || given->diff ||
				 given->fields || given->sort || given->average))
		return fail(error,
			    "--samples has its own rows and columns; leave out --task, --by, "
			    "--diff, --avg-total, --avg-self, -f and -s");
	for (size_t i = 0; given->by_sample && i < count; i++)
		if (!samples_check_trace(reading->views.items[i], error))
			return false;
	if (given->by_value && (!value_path_check(given->by_value, error) ||
				!reading_check_value(reading, "--by", given->by_value, error)))
		return false;
	agree_on_names(reading, given->format);
	for (size_t i = 0; given->diff && i <= count; i++)
		names_keep_to_real_calls(reading->views.items[i]->names);
	if (given->by_task ? !report_tasks(reading->views.items, count, given, error)
			   : !report_functions(reading->views.items, count,
					       given->diff ? reading->views.items[count] : NULL,
					       given, error))
		return false;
	if (!given->by_value && given->format == TABLE_TEXT)
		show_values_of_totals(reading, NULL);
	else if (!given->by_value)
		note_no_place_for_values(reading, "this table");
	return true;
}

static bool show_errors(struct reading *reading, struct view *view, struct error *error)
{
	const struct report_options *given = invocation_options(reading->invocation, &report_group);

	if (given->by_task || given->by_value || given->by_sample || given->diff || given->fields ||
	    given->sort || given->average || given->format == TABLE_CSV)
		return fail(error,
			    "--errors has its own rows and columns; of the report's options it "
			    "takes only --json");
	if (given->format == TABLE_JSON)
		names_spell_for_programs(view->names);
	return errors_print(view, given->format == TABLE_JSON, error);
}

static int run_report(const struct invocation *invocation)
{
	const struct report_options *given = invocation_options(invocation, &report_group);

	if (given->by_error && given->format == TABLE_JSON)
		return reading_run_into(invocation, NULL, show_errors, true);
	if (given->by_error)
		return reading_run(invocation, show_errors);
	return reading_run_several(invocation, given->diff, show_report);
}

const struct command report_command = {
	.name = "report",
	.summary = "total the calls by function",
	.description = "Prints each function's total time, self time and number of calls. A "
		       "recursive function's total counts once. For Go it splits the total into "
		       "running, waiting and runnable time, and ranks by running time.\n"
		       "With -d more than once, the traces are added up.",
	.groups = { &report_group, &filter_group, &selection_group, &display_group, &shown_values_group },
	.examples = {
		{ "tracer report -s self-running", "the functions that themselves use the CPU most" },
		{ "tracer report --samples", "how much of that is the allocator, or inlined code" },
		{ "tracer report --errors", "where errors began, after record --errors" },
		{ "tracer report -f call,p50,p99,max -s p99", "the functions with the slowest tail" },
		{ "tracer report -d before.data --diff after.data", "what a change made faster or slower" },
		{ "tracer report -d a.data -d b.data --csv", "two traces added up, for a spreadsheet" },
	},
	.run = run_report,
};
