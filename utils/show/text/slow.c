/* Prints a function's slowest calls, each with its tree beside a typical call's. */
#include "utils/show/text/slow.h"

#include <inttypes.h>

#include "utils/show/analysis/slowest.h"
#include "utils/show/analysis/visit.h"
#include "utils/show/text/outline.h"
#include "utils/show/text/slow_cause.h"

/* A tree shows its largest nodes, and none with under a hundredth of the call's time. */
enum {
	MAX_TREE_LINES = 30,
	SMALLEST_PART = 100,
};

/* Kept from one slow call to the next, since most have the same typical calls. */
struct baseline {
	call_list calls;
	struct time_tree tree;
};

struct comparison {
	struct view *view;
	struct time_tree slow;
	size_t typical_calls;
	uint64_t *typical_times; /* by node of `slow` */
};

static void add_call(struct time_tree *tree, struct trace *trace, const struct wait_index *waits,
		     const struct call *call)
{
	stretch_list stretches = { 0 };

	wait_index_split(waits, (struct period){ call->start, call->end, call->task }, &stretches);
	if (trace_corrects_times(trace))
		stretches_drop_stalls(&stretches, call->task);
	time_tree_add(tree, trace, &stretches, call);
	vector_free(&stretches);
}

static void baseline_free(struct baseline *baseline)
{
	vector_free(&baseline->calls);
	time_tree_free(&baseline->tree);
}

static bool are_same_calls(const call_list *a, const call_list *b)
{
	for (size_t i = 0; i < MIN(a->count, b->count); i++)
		if (!is_same_call(&a->items[i], &b->items[i]))
			return false;
	return a->count == b->count;
}

/* Takes over `typical`. */
static void baseline_set(struct baseline *baseline, struct trace *trace,
			 const struct wait_index *waits, call_list *typical)
{
	if (are_same_calls(&baseline->calls, typical)) {
		vector_free(typical);
		return;
	}
	baseline_free(baseline);
	baseline->calls = *typical;
	time_tree_start(&baseline->tree);
	vector_for_each(peer, typical)
		add_call(&baseline->tree, trace, waits, peer);
	time_tree_finish(&baseline->tree);
}

static void compare(struct comparison *comparison, const struct wait_index *waits,
		    const struct call *call, const struct baseline *baseline)
{
	struct time_tree *slow = &comparison->slow;
	const struct time_tree *usual = &baseline->tree;
	const call_list *typical = &baseline->calls;

	time_tree_start(slow);
	add_call(slow, comparison->view->trace, waits, call);
	time_tree_finish(slow);

	uint32_t *twins = xcalloc(slow->nodes.count, sizeof(*twins));

	comparison->typical_calls = typical->count;
	comparison->typical_times = xcalloc(slow->nodes.count, sizeof(uint64_t));
	for (size_t i = 1; i < slow->nodes.count && typical->count; i++) {
		const struct time_node *node = &slow->nodes.items[i];

		if (!node->parent || twins[node->parent])
			twins[i] = time_tree_find(usual, twins[node->parent], node);
		if (twins[i])
			comparison->typical_times[i] =
				usual->nodes.items[twins[i]].total / typical->count;
	}
	free(twins);
}

static void print_margin(void *context, uint32_t node)
{
	const struct comparison *comparison = context;
	uint64_t time = comparison->slow.nodes.items[node].total;
	uint64_t typical = comparison->typical_times[node];
	struct allocations allocated = comparison->slow.nodes.items[node].allocated;
	struct output *out = comparison->view->out;

	view_print_time(comparison->view, time,
			is_mostly_correction(time, comparison->slow.nodes.items[node].cost));
	if (comparison->typical_calls) {
		output_text(out, "  ");
		if (typical)
			output_duration(out, typical);
		else
			output_printf(out, "%*s", DURATION_WIDTH, "-");
		output_printf(out, "  %11s", time_difference(typical, time).text);
	}
	if (has_allocations(comparison->view->trace) && comparison->slow.nodes.items[node].wait)
		output_repeat(out, ' ', 2 * (size_t)(2 + DURATION_WIDTH));
	else if (has_allocations(comparison->view->trace))
		output_printf(out, "  %*s  %*" PRIu64, DURATION_WIDTH,
			      brief_size(allocated.bytes).text, DURATION_WIDTH, allocated.objects);
	output_text(out, " : ");
}

static void print_label(void *context, uint32_t index)
{
	const struct comparison *comparison = context;
	const struct time_node *node = &comparison->slow.nodes.items[index];
	struct buffer text = { 0 };

	if (node->wait) {
		buffer_add_text(&text, "/* ");
		describe_idling(comparison->view, node, &text);
		if (node->calls > 1)
			buffer_printf(&text, ", %" PRIu64 " times", node->calls);
		buffer_add_text(&text, " */");
	} else {
		describe_calls(comparison->view, node, &text);
	}
	output_printable(comparison->view->out, buffer_text(&text));
	buffer_free(&text);
}

/* Of two with the same time, a parent comes before its child. */
static int compare_nodes(const void *left, const void *right, void *context)
{
	const struct time_node *nodes = context;
	uint32_t a = *(const uint32_t *)left, b = *(const uint32_t *)right;

	return nodes[a].total != nodes[b].total ? COMPARE(nodes[b].total, nodes[a].total)
						: COMPARE(a, b);
}

/* Siblings come largest first. */
static struct outline_node *link_largest(const struct time_tree *tree)
{
	struct time_node *nodes = tree->nodes.items;
	struct outline_node *links = xcalloc(tree->nodes.count, sizeof(*links));
	uint32_t *order = xcalloc(tree->nodes.count, sizeof(*order));
	size_t count = 0;

	for (uint32_t i = 1; i < tree->nodes.count; i++)
		if (nodes[i].total > nodes[0].total / SMALLEST_PART)
			order[count++] = i;
	qsort_r(order, count, sizeof(*order), compare_nodes, nodes);
	for (count = MIN(count, MAX_TREE_LINES); count--;)
		outline_prepend(links, nodes[order[count]].parent, order[count]);
	free(order);
	return links;
}

static void print_tree(struct comparison *comparison)
{
	struct outline_node *links = link_largest(&comparison->slow);
	struct output *out = comparison->view->out;

	if (links[0].first_child) {
		output_text(out, comparison->typical_calls ? "        TIME     TYPICAL   DIFFERENCE"
							   : "        TIME");
		output_text(out, has_allocations(comparison->view->trace)
					 ? "   ALLOCATED     OBJECTS\n"
					 : "\n");
		outline_print(
			&(struct outline){ links, comparison, print_margin, print_label, NULL },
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
	struct comparison comparison = { .view = view };
	call_list typical = { 0 };

	print_title(view, call, index + 1);
	slowest_calls_typical(found, call, &typical);
	baseline_set(baseline, view->trace, waits, &typical);
	compare(&comparison, waits, call, baseline);
	print_tree(&comparison);
	slow_print_cause(view, waits, call);
	time_tree_free(&comparison.slow);
	free(comparison.typical_times);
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
	call_list typical = { 0 };
	struct map listed = { 0 };

	vector_for_each(call, &found->slowest) {
		vector_push(&periods, (struct period){ call->start, call->end, 0 });
		typical.count = 0;
		slowest_calls_typical(found, call, &typical);
		vector_for_each(peer, &typical)
			if (map_get(&listed, peer->start) != peer->task) {
				map_put(&listed, peer->start, peer->task);
				vector_push(&periods,
					    (struct period){ peer->start, peer->end, peer->task });
			}
	}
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
	vector_free(&typical);
	map_free(&listed);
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
