/* Calls merged by their stack, for the flame graph, and by their caller. */
#include "utils/show/html/stacks.h"

#include "utils/show/analysis/visit.h"

static double share_of(uint64_t part, uint64_t whole)
{
	return whole ? (double)part / (double)whole : 0;
}

static int compare_shares(const void *left, const void *right)
{
	const struct flame_node *a = left, *b = right;

	return a->share != b->share ? COMPARE(b->share, a->share) : COMPARE(a->node, b->node);
}

static void gather_flame(struct stacks *stacks)
{
	const struct tree_node *nodes = stacks->tree.nodes.items;
	uint32_t count = (uint32_t)stacks->tree.nodes.count;

	for (uint32_t i = 0; i < count; i++)
		vector_push(&stacks->flame,
			    (struct flame_node){ i, running_time(nodes[i].self, nodes[i].self_idle),
						 nodes[i].calls, 0 });

	struct flame_node *flame = stacks->flame.items;

	for (uint32_t i = count - 1; i; i--) {
		flame[nodes[i].parent].running += flame[i].running;
		flame[nodes[i].parent].calls += flame[i].calls;
	}
	flame[TREE_ROOT].share = 1;
	for (uint32_t i = 1; i < count; i++) {
		double of_time = MAX(share_of(nodes[i].total, nodes[TREE_ROOT].total),
				     share_of(flame[i].running, flame[TREE_ROOT].running));
		double share = MAX(of_time, share_of(flame[i].calls, flame[TREE_ROOT].calls));

		flame[i].share = MIN(share, flame[nodes[i].parent].share);
	}
}

static struct call_edge *edge_into(struct stacks *stacks, struct map *numbers, uint32_t node)
{
	const struct tree_node *nodes = stacks->tree.nodes.items;
	uint32_t caller = nodes[nodes[node].parent].function, callee = nodes[node].function;
	uint64_t key = (uint64_t)caller << 32 | callee;

	if (!map_get(numbers, key)) {
		vector_push(&stacks->edges,
			    (struct call_edge){ .caller = caller, .callee = callee });
		map_put(numbers, key, stacks->edges.count);
	}
	return &stacks->edges.items[map_get(numbers, key) - 1];
}

static void gather_edges(struct stacks *stacks)
{
	const struct tree_node *nodes = stacks->tree.nodes.items;
	struct map numbers = { 0 };

	for (uint32_t node = nodes[TREE_ROOT].first_child; node;) {
		struct call_edge *edge = edge_into(stacks, &numbers, node);

		edge->calls += nodes[node].calls;
		if (!edge->open++) {
			edge->total += nodes[node].total;
			edge->running += stacks->flame.items[node].running;
		}

		uint32_t next = nodes[node].first_child;

		for (; node && !next; node = nodes[node].parent) {
			edge_into(stacks, &numbers, node)->open--;
			next = nodes[node].next_sibling;
		}
		node = next;
	}
	map_free(&numbers);
}

static int compare_edges(const void *left, const void *right)
{
	const struct call_edge *a = left, *b = right;

	if (a->total != b->total)
		return COMPARE(b->total, a->total);
	if (a->calls != b->calls)
		return COMPARE(b->calls, a->calls);
	return a->caller != b->caller ? COMPARE(a->caller, b->caller)
				      : COMPARE(a->callee, b->callee);
}

void stacks_gather(struct stacks *stacks, struct trace *trace, struct names *names)
{
	*stacks = (struct stacks){ 0 };
	call_tree_build(&stacks->tree, trace, names);
	gather_flame(stacks);
	gather_edges(stacks);
	vector_sort(&stacks->flame, compare_shares);
	vector_sort(&stacks->edges, compare_edges);
}

void stacks_free(struct stacks *stacks)
{
	call_tree_free(&stacks->tree);
	vector_free(&stacks->flame);
	vector_free(&stacks->edges);
}
