/* Prints a function's slowest calls, each with its tree beside a typical call's. */
#include "utils/show/text/slow.h"

#include <inttypes.h>

#include "utils/show/analysis/comparison.h"
#include "utils/show/analysis/visit.h"
#include "utils/show/text/outline.h"
#include "utils/show/text/slow_cause.h"

struct tree_printer {
	struct view *view;
	const struct call_comparison *comparison;
};

static void print_margin(void *context, uint32_t index)
{
	const struct tree_printer *printer = context;
	const struct time_node *node = &printer->comparison->slow.nodes.items[index];
	uint64_t typical = printer->comparison->typical_times[index];
	struct view *view = printer->view;
	struct output *out = view->out;

	view_print_time(view, node->total, is_mostly_correction(node->total, node->cost));
	if (printer->comparison->typical_calls) {
		output_text(out, "  ");
		if (typical)
			output_duration(out, typical);
		else
			output_printf(out, "%*s", DURATION_WIDTH, "-");
		output_printf(out, "  %11s", time_difference(typical, node->total).text);
	}
	if (has_allocations(view->trace) && node->wait)
		output_repeat(out, ' ', 2 * (size_t)(2 + DURATION_WIDTH));
	else if (has_allocations(view->trace))
		output_printf(out, "  %*s  %*" PRIu64, DURATION_WIDTH,
			      brief_size(node->allocated.bytes).text, DURATION_WIDTH,
			      node->allocated.objects);
	output_text(out, " : ");
}

static void print_label(void *context, uint32_t index)
{
	const struct tree_printer *printer = context;
	const struct time_node *node = &printer->comparison->slow.nodes.items[index];
	struct buffer text = { 0 };

	buffer_add_text(&text, node->wait ? "/* " : "");
	describe_time_node(printer->view, node, &text);
	buffer_add_text(&text, node->wait ? " */" : "");
	output_printable(printer->view->out, buffer_text(&text));
	buffer_free(&text);
}

static void print_tree(struct view *view, const struct call_comparison *comparison)
{
	const struct time_tree *tree = &comparison->slow;
	struct outline_node *links = xcalloc(tree->nodes.count, sizeof(*links));
	struct tree_printer printer = { view, comparison };
	struct output *out = view->out;

	for (size_t left = comparison->largest.count; left--;) {
		uint32_t node = comparison->largest.items[left];

		outline_prepend(links, tree->nodes.items[node].parent, node);
	}
	if (links[0].first_child) {
		output_text(out, comparison->typical_calls ? "        TIME     TYPICAL   DIFFERENCE"
							   : "        TIME");
		output_text(out,
			    has_allocations(view->trace) ? "   ALLOCATED     OBJECTS\n" : "\n");
		outline_print(&(struct outline){ links, &printer, print_margin, print_label, NULL },
			      links[0].first_child, out);
	}
	free(links);
}

static void print_title(struct view *view, const struct call *call, size_t rank)
{
	uint64_t start = trace_summary(view->trace)->start;

	output_char(view->out, '\n');
	output_style(view->out, STYLE_BOLD);

	const char *unwound = call->exit == EXIT_UNWOUND ? ", unwound" : "";

	output_printf(view->out, "#%zu: %s%s%s in %s, %s into the trace%s", rank,
		      has_known_duration(call) ? "" : "at least ",
		      view_mark(view, is_mostly_correction(call_duration(call), call->total_cost)),
		      brief_time(call_duration(call)).text,
		      task_label(view->trace, call->task).text,
		      brief_time(call->start - MIN(start, call->start)).text,
		      call->exit == EXIT_OPEN ? ", still open at the end" : unwound);
	output_style(view->out, STYLE_PLAIN);
	output_char(view->out, '\n');
}

static void print_call(struct view *view, const struct slowest_calls *found,
		       const struct wait_index *waits, struct baseline *baseline, size_t index)
{
	const struct call *call = &found->slowest.items[index];
	struct call_comparison comparison;

	print_title(view, call, index + 1);
	call_comparison_make(&comparison, view->trace, waits, call, &found->sample, baseline);
	print_tree(view, &comparison);
	slow_print_cause(view, waits, call, NULL);
	call_comparison_free(&comparison);
}

static void print_summary(struct output *out, const char *pattern,
			  const struct slowest_calls *found)
{
	const struct histogram *durations = &found->durations;
	uint64_t calls = durations->count + found->cut_short;

	output_printf(out, "%s: %" PRIu64 " call%s", pattern, calls, plural(calls));
	if (durations->count)
		output_printf(out, "; p50 %s, p99 %s, max %s",
			      brief_time(histogram_percentile(durations, 500)).text,
			      brief_time(histogram_percentile(durations, 990)).text,
			      brief_time(durations->max).text);
	if (found->cut_short)
		output_printf(out, "; the start or end of %" PRIu64 " was not seen",
			      found->cut_short);
	output_char(out, '\n');
}

static void join_waits(struct wait_index *waits, struct view *view, struct trace *whole)
{
	struct joins joins;
	bool has_peers = false;

	vector_for_each(wait, &waits->waits)
		has_peers |= wait->peer;
	if (!has_peers)
		return;
	joins_find(&joins, whole);
	wait_index_join(waits, &joins);
	view_note_and_free(view, joins_describe_limit(&joins));
	joins_free(&joins);
}

static void index_waits(struct wait_index *waits, struct view *view, struct trace *whole,
			const struct slowest_calls *found)
{
	period_list periods = { 0 };

	vector_for_each(call, &found->slowest)
		call_comparison_add_periods(&periods, call, &found->sample);
	wait_index_build(waits, whole, &periods);
	join_waits(waits, view, whole);
	if (!waits->trace_has_waits)
		view_note(view,
			  "the trace holds no waits, so any time spent waiting counts as running");
	view_note_and_free(view, describe_unseen_switches(whole));
	if (waits->left_out)
		view_note(view,
			  "%" PRIu64 " waits beyond the first %d count as running; ask for fewer "
			  "or shorter calls",
			  waits->left_out, MAX_INDEXED_WAITS);
	vector_free(&periods);
}

bool slow_print(struct view *view, struct view *whole, const char *pattern, const bool *wanted,
		size_t count, struct error *error)
{
	struct slowest_calls found;
	struct wait_index waits;
	struct baseline baseline = { 0 };

	if (!count || count > MAX_SLOW_CALLS)
		return fail(error, "-n takes a number from 1 to %d", MAX_SLOW_CALLS);
	if (!view_needs_times(view, "slow", error))
		return false;
	slowest_calls_find(&found, view->trace, wanted, count);
	index_waits(&waits, view, whole->trace, &found);
	print_summary(view->out, pattern, &found);
	for (size_t i = 0; i < found.slowest.count && !view->out->is_closed; i++)
		print_call(whole, &found, &waits, &baseline, i);
	view_mark(view, whole->has_marked_times);
	baseline_free(&baseline);
	wait_index_free(&waits);
	slowest_calls_free(&found);
	return true;
}
