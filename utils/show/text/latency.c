/* Prints histograms of how long calls took. */
#include "utils/show/text/latency.h"

#include <inttypes.h>

#include "utils/show/analysis/latency.h"
#include "utils/show/analysis/visit.h"

enum {
	BAR_WIDTH = 40
};

static void print_percentiles(struct output *out, const struct histogram *durations)
{
	static const struct {
		const char *name;
		unsigned per_mille;
	} marks[] = {
		{ "min", 0 },	{ "p50", 500 },	  { "p90", 900 },
		{ "p99", 990 }, { "p99.9", 999 }, { "max", 1000 },
	};

	output_printf(out, "  avg %s", brief_time(durations->sum / durations->count).text);
	for (size_t i = 0; i < COUNT_OF(marks); i++)
		output_printf(out, ", %s %s", marks[i].name,
			      brief_time(histogram_percentile(durations, marks[i].per_mille)).text);
	output_char(out, '\n');
}

static void print_bars(struct output *out, const struct histogram *durations)
{
	unsigned first = histogram_row_of(durations->min), last = histogram_row_of(durations->max);
	uint64_t most = 1;

	for (unsigned row = first; row <= last; row++)
		most = MAX(most, histogram_row_count(durations, row));
	output_text(out, "        FROM       BELOW       CALLS\n");
	for (unsigned row = first; row <= last; row++) {
		uint64_t count = histogram_row_count(durations, row);
		/* Rounded up, so that one slow call among millions still shows. */
		size_t length = (size_t)(((__uint128_t)count * BAR_WIDTH + most - 1) / most);

		output_text(out, "  ");
		output_duration(out, histogram_row_start(row));
		output_text(out, "  ");
		output_duration(out, histogram_row_start(row + 1));
		output_printf(out, "  %10" PRIu64 " |", count);
		output_repeat(out, '#', length);
		output_repeat(out, ' ', BAR_WIDTH - length);
		output_text(out, "|\n");
	}
}

void latency_print_histogram(struct output *out, const char *name,
			     const struct histogram *durations, uint64_t cut_short)
{
	output_style(out, STYLE_BOLD);
	output_printable(out, name);
	output_style(out, STYLE_PLAIN);
	output_printf(out, ": %" PRIu64 " call%s", durations->count, plural(durations->count));
	if (cut_short)
		output_printf(out, ", and %" PRIu64 " whose start or end was not seen", cut_short);
	output_char(out, '\n');
	if (durations->count) {
		print_percentiles(out, durations);
		print_bars(out, durations);
	}
}

static int compare_rows(const void *left, const void *right, void *names)
{
	const struct latency *a = left, *b = right;

	if (a->function == b->function)
		return COMPARE(a->task, b->task);
	return strcmp(names_text(names, a->function), names_text(names, b->function));
}

bool latency_print(struct view *view, const bool *wanted, bool by_task, struct error *error)
{
	struct latency_table table;
	struct buffer title = { 0 };

	if (!view_needs_times(view, "latency", error))
		return false;
	latency_table_build(&table, view->trace, view->names, wanted, by_task);
	if (table.rows.count)
		qsort_r(table.rows.items, table.rows.count, sizeof(struct latency), compare_rows,
			view->names);
	else
		view_note(view, "the filters leave no matching call");
	for (size_t i = 0; i < table.rows.count && !view->out->is_closed; i++) {
		const struct latency *row = &table.rows.items[i];

		title.size = 0;
		buffer_add_text(&title, names_text(view->names, row->function));
		if (by_task)
			buffer_printf(&title, " in %s", task_label(view->trace, row->task).text);
		output_text(view->out, i ? "\n" : "");
		latency_print_histogram(view->out, buffer_text(&title), &row->durations,
					row->cut_short);
		if (is_mostly_correction(row->durations.sum, row->cost))
			output_printf(
				view->out,
				"  ~ uncertain: tracer's own %s a call, which is more than is "
				"left, has been taken out\n",
				brief_time(row->cost / MAX(row->durations.count, 1)).text);
	}
	buffer_free(&title);
	latency_table_free(&table);
	return true;
}
