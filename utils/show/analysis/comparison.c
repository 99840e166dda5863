/* Holds a slow call's tree against that of typical calls of its function. */
#include "utils/show/analysis/comparison.h"

/* The largest nodes are shown, and none with under a hundredth of the call's time. */
enum {
	MAX_SHOWN_NODES = 30,
	SMALLEST_PART = 100,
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

void baseline_free(struct baseline *baseline)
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

static void find_typical_times(struct call_comparison *comparison, const struct baseline *baseline)
{
	const struct time_tree *slow = &comparison->slow, *usual = &baseline->tree;
	size_t count = baseline->calls.count;
	uint32_t *twins = xcalloc(slow->nodes.count, sizeof(*twins));

	comparison->typical_calls = count;
	comparison->typical_times = xcalloc(slow->nodes.count, sizeof(uint64_t));
	for (size_t i = 1; i < slow->nodes.count && count; i++) {
		const struct time_node *node = &slow->nodes.items[i];

		if (!node->parent || twins[node->parent])
			twins[i] = time_tree_find(usual, twins[node->parent], node);
		if (twins[i])
			comparison->typical_times[i] = usual->nodes.items[twins[i]].total / count;
	}
	free(twins);
}

/* Of two with the same time, a parent comes before its child. */
static int compare_nodes(const void *left, const void *right, void *context)
{
	const struct time_node *nodes = context;
	uint32_t a = *(const uint32_t *)left, b = *(const uint32_t *)right;

	return nodes[a].total != nodes[b].total ? COMPARE(nodes[b].total, nodes[a].total)
						: COMPARE(a, b);
}

static void find_largest(struct call_comparison *comparison)
{
	struct time_node *nodes = comparison->slow.nodes.items;

	vector_reserve(&comparison->largest, 1);
	for (uint32_t i = 1; i < comparison->slow.nodes.count; i++)
		if (nodes[i].total > nodes[0].total / SMALLEST_PART)
			vector_push(&comparison->largest, i);
	qsort_r(comparison->largest.items, comparison->largest.count, sizeof(uint32_t),
		compare_nodes, nodes);
	comparison->largest.count = MIN(comparison->largest.count, MAX_SHOWN_NODES);
}

void call_comparison_add_periods(period_list *periods, const struct call *call,
				 const call_list *sample)
{
	call_list typical = { 0 };

	vector_push(periods, (struct period){ call->start, call->end, call->task });
	pick_typical_calls(sample, call, &typical);
	vector_for_each(peer, &typical)
		vector_push(periods, (struct period){ peer->start, peer->end, peer->task });
	vector_free(&typical);
}

void call_comparison_make(struct call_comparison *comparison, struct trace *trace,
			  const struct wait_index *waits, const struct call *call,
			  const call_list *sample, struct baseline *baseline)
{
	call_list typical = { 0 };

	*comparison = (struct call_comparison){ 0 };
	pick_typical_calls(sample, call, &typical);
	baseline_set(baseline, trace, waits, &typical);
	time_tree_start(&comparison->slow);
	add_call(&comparison->slow, trace, waits, call);
	time_tree_finish(&comparison->slow);
	find_typical_times(comparison, baseline);
	find_largest(comparison);
}

void call_comparison_free(struct call_comparison *comparison)
{
	time_tree_free(&comparison->slow);
	free(comparison->typical_times);
	vector_free(&comparison->largest);
}
