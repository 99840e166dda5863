/* Calls merged by their call stack. */
#include "utils/analysis/call_tree.h"

#include "utils/analysis/visit.h"

static const struct tree_node blank_node = { .total_min = UINT64_MAX,
					     .self_min = UINT64_MAX,
					     .first_start = UINT64_MAX };

static void start_tree(struct call_tree *tree)
{
	*tree = (struct call_tree){ 0 };
	vector_push(&tree->nodes, blank_node);
}

static uint32_t child_of(struct call_tree *tree, uint32_t parent, uint32_t function)
{
	uint64_t key = (uint64_t)parent << 32 | function;
	uint32_t child = (uint32_t)map_get(&tree->children, key);

	if (child)
		return child;
	child = (uint32_t)tree->nodes.count;
	vector_push(&tree->nodes, blank_node);
	tree->nodes.items[child].parent = parent;
	tree->nodes.items[child].function = function;
	map_put(&tree->children, key, child);
	return child;
}

static inline void merge_node(struct tree_node *into, const struct tree_node *from)
{
	into->calls += from->calls;
	into->total += from->total;
	into->self += from->self;
	idle_time_add(&into->self_idle, from->self_idle);
	into->total_min = MIN(into->total_min, from->total_min);
	into->total_max = MAX(into->total_max, from->total_max);
	into->self_min = MIN(into->self_min, from->self_min);
	into->self_max = MAX(into->self_max, from->self_max);
	into->first_start = MIN(into->first_start, from->first_start);
}

static int compare_first_start(const void *left, const void *right, void *nodes)
{
	uint32_t a = *(const uint32_t *)left, b = *(const uint32_t *)right;
	uint64_t a_start = ((const struct tree_node *)nodes)[a].first_start;
	uint64_t b_start = ((const struct tree_node *)nodes)[b].first_start;

	return a_start != b_start ? COMPARE(a_start, b_start) : COMPARE(a, b);
}

static void link_children(struct call_tree *tree)
{
	struct tree_node *nodes = tree->nodes.items;
	size_t count = tree->nodes.count - 1;
	uint32_t *order = xcalloc(count + 1, sizeof(*order));

	for (size_t i = 0; i < count; i++)
		order[i] = (uint32_t)i + 1;
	qsort_r(order, count, sizeof(*order), compare_first_start, nodes);
	while (count--) {
		struct tree_node *node = &nodes[order[count]];

		node->next_sibling = nodes[node->parent].first_child;
		nodes[node->parent].first_child = order[count];
		if (node->parent == TREE_ROOT)
			nodes[TREE_ROOT].total += node->total;
	}
	free(order);
}

/* ---- Building ---- */

struct building {
	struct call_tree *tree;
	struct names *names;
};

static void start_worker(void *context UNUSED, void *state)
{
	start_tree(state);
}

/* In a worker's tree, first_child remembers the last child asked for, which saves most look-ups. */
static uint64_t place_call(void *state, uint64_t caller, uint32_t function)
{
	struct call_tree *tree = state;
	uint32_t child = tree->nodes.items[caller].first_child;

	if (child && tree->nodes.items[child].function == function)
		return child;
	child = child_of(tree, (uint32_t)caller, function);
	tree->nodes.items[caller].first_child = child;
	return child;
}

static void visit_call(void *state, const struct call *call)
{
	struct call_tree *tree = state;

	merge_node(&tree->nodes.items[call->place],
		   &(struct tree_node){ .calls = counts_as_call(call),
					.total = call->total,
					.self = call->self,
					.self_idle = call->self_idle,
					.total_min = call->total,
					.total_max = call->total,
					.self_min = call->self,
					.self_max = call->self,
					.first_start = call->start });
}

static void merge_worker(void *context, void *state)
{
	const struct building *building = context;
	struct call_tree *from = state;
	const struct tree_node *nodes = from->nodes.items;
	uint32_t *places = xcalloc(from->nodes.count, sizeof(*places));

	/* First marks the nodes to keep: some were placed for calls that turned out hidden. */
	for (size_t i = from->nodes.count - 1; i; i--)
		if (places[i] || nodes[i].first_start != UINT64_MAX)
			places[i] = places[nodes[i].parent] = 1;
	places[TREE_ROOT] = TREE_ROOT;
	for (size_t i = 1; i < from->nodes.count; i++) {
		if (!places[i])
			continue;
		places[i] = child_of(building->tree, places[nodes[i].parent],
				     names_representative(building->names, nodes[i].function));
		merge_node(&building->tree->nodes.items[places[i]], &nodes[i]);
	}
	free(places);
	call_tree_free(from);
}

void call_tree_build(struct call_tree *tree, struct trace *trace, struct names *names)
{
	start_tree(tree);
	/* Without times, only one worker's order of meeting calls can order the children. */
	visit_trace(trace, &(struct visit){ .state_size = sizeof(struct call_tree),
					    .context = &(struct building){ tree, names },
					    .start = start_worker,
					    .call = visit_call,
					    .place = place_call,
					    .merge = merge_worker,
					    .one_thread = trace_summary(trace)->untimed });
	link_children(tree);
}

void call_tree_extract(struct call_tree *part, const struct call_tree *tree, const bool *wanted,
		       node_list *sites)
{
	uint32_t *places = xcalloc(tree->nodes.count, sizeof(*places));

	start_tree(part);
	for (uint32_t i = 1; i < tree->nodes.count; i++) {
		const struct tree_node *node = &tree->nodes.items[i];

		if (!places[node->parent] && !wanted[node->function])
			continue;
		if (!places[node->parent])
			vector_push(sites, i);
		places[i] = child_of(part, places[node->parent], node->function);
		merge_node(&part->nodes.items[places[i]], node);
	}
	free(places);
	link_children(part);
}

bool call_tree_limit_depth(struct call_tree *tree, uint32_t levels)
{
	const struct tree_node *nodes = tree->nodes.items;
	uint32_t *depths = xcalloc(tree->nodes.count, sizeof(*depths));
	bool is_deeper = false;

	for (size_t i = 1; i < tree->nodes.count; i++) {
		depths[i] = depths[nodes[i].parent] + 1;
		is_deeper |= depths[i] > levels;
	}
	if (is_deeper) {
		uint32_t *parents = xcalloc(tree->nodes.count, sizeof(*parents)); /* for callees */
		struct call_tree limited;

		start_tree(&limited);
		for (size_t i = 1; i < tree->nodes.count; i++) {
			uint32_t parent = parents[nodes[i].parent];
			uint32_t place = child_of(&limited, parent, nodes[i].function);

			merge_node(&limited.nodes.items[place], &nodes[i]);
			parents[i] = depths[i] < levels ? place : parent;
		}
		link_children(&limited);
		free(parents);
		call_tree_free(tree);
		*tree = limited;
	}
	free(depths);
	return is_deeper;
}

void call_tree_free(struct call_tree *tree)
{
	vector_free(&tree->nodes);
	map_free(&tree->children);
}
