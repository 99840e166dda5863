/* -a for the commands that read. */
#include "cmds/shown_values.h"

#include "utils/show/text/longest_calls.h"

/* uftrace's scripts give their readers -A and -R too. Which values there are is settled by then. */
static const struct option_spec options[] = {
	{ .name = "auto-args",
	  .letter = 'a',
	  .store = store_flag,
	  .help = "show arguments and results, or say that the trace has none" },
	{ .name = "argument", .letter = 'A', .value_name = "SPEC", .store = store_flag },
	{ .name = "retval", .letter = 'R', .value_name = "SPEC", .store = store_flag },
};

const struct option_group shown_values_group = { OPTION_GROUP("Values", options, bool) };

/* By -a, -A, -R or the values of a -T. */
static bool asks_for_values(const struct reading *reading)
{
	const bool *given = invocation_options(reading->invocation, &shown_values_group);

	return given && (*given || filter_asks_for_values(reading->filter)) &&
	       !reading->views.items[0]->no_args;
}

static bool trace_has_values(const struct trace *trace)
{
	for (uint32_t id = 1; id <= trace_summary(trace)->functions; id++)
		if (trace_attachment(trace, ATTACHMENT_SIGNATURE, id).size)
			return true;
	return false;
}

static bool has_lasting_caveat(const struct trace *trace)
{
	vector_for_each(caveat, trace_caveats(trace))
		if (!trace_caveat_is_gap(trace, *caveat, NULL))
			return true;
	return false;
}

void note_missing_values(const struct reading *reading)
{
	vector_for_each(view, &reading->views) {
		const struct trace *trace = (*view)->trace;

		if (!asks_for_values(reading) || trace_has_values(trace))
			continue;
		if (!trace_fact(trace, VALUES_FACT))
			view_note(*view, "the trace has no values; record them with 'tracer record "
					 "-a PROGRAM'");
		else if (!has_lasting_caveat(
				 trace)) /* which would give the reason and the remedy */
			view_note(*view,
				  "the trace has no values, since no call had those that were "
				  "asked for; 'tracer record -a PROGRAM' takes all");
	}
}

void show_values_of_totals(const struct reading *reading, const bool *wanted)
{
	vector_for_each(view, &reading->views)
		if (asks_for_values(reading) && trace_has_values((*view)->trace))
			longest_calls_print(*view, wanted, reading->views.count > 1);
}

void note_no_place_for_values(const struct reading *reading, const char *format)
{
	struct view *view = reading->views.items[0];

	if (asks_for_values(reading) && trace_has_values(view->trace))
		view_note(view,
			  "%s has no place for values; 'tracer dump --json' and 'tracer report "
			  "--by VALUE' have",
			  format);
}
