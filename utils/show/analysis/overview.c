/* A node weighs what it and its descendants ran, and waited for that was outside the program. */
#include "utils/show/analysis/overview.h"

#include "utils/show/analysis/visit.h"

/* A node with this much of its weight in one child tells little that the child does not. */
#define PASSED_ON 0.95

/* Many goroutines may sleep at once, so all waits together weigh no more than all the running. */
static double *weigh(const struct call_tree *tree)
{
	const struct tree_node *nodes = tree->nodes.items;
	double *weights = xcalloc(tree->nodes.count, sizeof(*weights)), running = 0, waiting = 0;

	for (size_t i = 1; i < tree->nodes.count; i++) {
		running += weights[i] = (double)running_time(nodes[i].self, nodes[i].self_idle);
		waiting += (double)tree->details.items[i].outside_waits;
	}

	double scale = waiting > running && running > 0 ? running / waiting : 1;

	for (size_t i = tree->nodes.count; --i;) {
		weights[i] += scale * (double)tree->details.items[i].outside_waits;
		weights[nodes[i].parent] += weights[i];
	}
	return weights;
}

/* Of two with the same weight, a parent comes before its child. */
static int compare_weights(const void *left, const void *right, void *context)
{
	const double *weights = context;
	uint32_t a = *(const uint32_t *)left, b = *(const uint32_t *)right;

	return weights[a] != weights[b] ? COMPARE(weights[b], weights[a]) : COMPARE(a, b);
}

static bool only_passes_on(const struct call_tree *tree, const double *weights, uint32_t index)
{
	const struct tree_node *nodes = tree->nodes.items;

	if (nodes[index].parent == TREE_ROOT || nodes[index].function >= NODE_STARTS_TASK)
		return false;
	for (uint32_t child = nodes[index].first_child; child; child = nodes[child].next_sibling)
		if (weights[child] >= PASSED_ON * weights[index] &&
		    nodes[child].function < NODE_STARTS_TASK)
			return true;
	return false;
}

static void count_what_is_left_out(const struct call_tree *tree, struct overview_node *chosen)
{
	const struct tree_node *nodes = tree->nodes.items;
	bool *leads_to_kept = xcalloc(tree->nodes.count, sizeof(*leads_to_kept));

	for (size_t i = tree->nodes.count; --i;)
		leads_to_kept[nodes[i].parent] |= leads_to_kept[i] |= chosen[i].is_kept;
	for (size_t i = 1; i < tree->nodes.count; i++) {
		const struct overview_node *above = &chosen[nodes[i].parent];

		chosen[i].parent = above->is_kept ? nodes[i].parent : above->parent;
		chosen[i].skipped = above->is_kept ? 0 : above->skipped + 1;
		chosen[chosen[i].parent].omitted += !leads_to_kept[i];
	}
	free(leads_to_kept);
}

struct overview_node *overview_choose(const struct call_tree *tree, size_t count)
{
	size_t others = tree->nodes.count - 1;
	struct overview_node *chosen = xcalloc(others + 1, sizeof(*chosen));
	uint32_t *order = xcalloc(others + 1, sizeof(*order));
	double *weights = weigh(tree);

	for (uint32_t i = 0; i < others; i++)
		order[i] = i + 1;
	qsort_r(order, others, sizeof(*order), compare_weights, weights);
	chosen[TREE_ROOT].is_kept = true;
	/* The second round gives any room that is left to those that only pass on. */
	for (int round = 0; round < 2; round++)
		for (size_t i = 0; i < others && count; i++)
			if (!chosen[order[i]].is_kept &&
			    (round || !only_passes_on(tree, weights, order[i]))) {
				chosen[order[i]].is_kept = true;
				count--;
			}
	count_what_is_left_out(tree, chosen);
	free(weights);
	free(order);
	return chosen;
}
