/* Calls merged by their call stack. */
#include "utils/show/analysis/call_tree.h"

#include <sys/mman.h>
#include <unistd.h>

#include "utils/show/analysis/visit.h"

enum {
	MIN_SLOTS = 64,
	LISTED_CHILDREN = 4,
	NODES_PER_RELEASE = 1 << 14,
};

static void add_node(struct call_tree *tree, uint32_t parent, uint32_t function, bool has_details)
{
	vector_push(&tree->nodes,
		    (struct tree_node){ function, parent, .first_start = UINT64_MAX });
	if (has_details)
		vector_push(&tree->details, (struct node_details){ .total_min = UINT64_MAX,
								   .self_min = UINT64_MAX });
}

static void start_tree(struct call_tree *tree, bool has_details)
{
	*tree = (struct call_tree){ 0 };
	add_node(tree, TREE_ROOT, 0, has_details);
}

/* The slot that holds the node, or the free one where it belongs. */
static inline uint32_t *find_slot(const struct call_tree *tree, uint32_t parent, uint32_t function)
{
	uint64_t hash = ((uint64_t)function << 32 | parent) * UINT64_C(0x9e3779b97f4a7c15);

	for (size_t i = hash >> (64 - __builtin_ctzll(tree->slot_count));; i++) {
		uint32_t *slot = &tree->slots[i & (tree->slot_count - 1)];
		const struct tree_node *node = &tree->nodes.items[*slot];

		if (!*slot || (node->parent == parent && node->function == function))
			return slot;
	}
}

static void drop_slots(struct call_tree *tree)
{
	free(tree->slots);
	tree->slots = NULL;
	tree->slot_count = tree->used_slots = 0;
}

static void grow_slots(struct call_tree *tree)
{
	uint32_t *old = tree->slots;
	size_t old_count = tree->slot_count;

	tree->slot_count = MAX(MIN_SLOTS, 2 * old_count);
	tree->slots = xcalloc(tree->slot_count, sizeof(*tree->slots));
	for (size_t i = 0; i < old_count; i++) {
		const struct tree_node *node = &tree->nodes.items[old[i]];

		if (old[i])
			*find_slot(tree, node->parent, node->function) = old[i];
	}
	free(old);
}

static uint32_t hashed_child_of(struct call_tree *tree, uint32_t parent, uint32_t function)
{
	if (unlikely(2 * tree->used_slots >= tree->slot_count))
		grow_slots(tree);

	uint32_t *slot = find_slot(tree, parent, function);

	if (!*slot) {
		*slot = (uint32_t)tree->nodes.count;
		tree->used_slots++;
		add_node(tree, parent, function, tree->details.count);
	}
	return *slot;
}

/* A node's first few children are in a list, since in a large tree each slot is a cache miss. */
static inline uint32_t child_of(struct call_tree *tree, uint32_t parent, uint32_t function)
{
	uint32_t child = tree->nodes.items[parent].first_child;
	unsigned listed = 0;

	for (; child; child = tree->nodes.items[child].next_sibling, listed++)
		if (tree->nodes.items[child].function == function)
			return child;
	if (listed == LISTED_CHILDREN)
		return hashed_child_of(tree, parent, function);
	child = (uint32_t)tree->nodes.count;
	add_node(tree, parent, function, tree->details.count);
	tree->nodes.items[child].next_sibling = tree->nodes.items[parent].first_child;
	tree->nodes.items[parent].first_child = child;
	return child;
}

static inline void merge_sums(struct tree_node *into, const struct tree_node *from)
{
	into->calls += from->calls;
	into->total += from->total;
	into->self += from->self;
	idle_time_add(&into->self_idle, from->self_idle);
	allocations_add(&into->self_allocated, from->self_allocated);
	into->first_start = MIN(into->first_start, from->first_start);
}

static inline void merge_details(struct node_details *into, const struct node_details *from)
{
	into->total_min = MIN(into->total_min, from->total_min);
	into->total_max = MAX(into->total_max, from->total_max);
	into->self_min = MIN(into->self_min, from->self_min);
	into->self_max = MAX(into->self_max, from->self_max);
	into->total_cost += from->total_cost;
	into->self_cost += from->self_cost;
	into->outside_waits += from->outside_waits;
}

/* Adds a node of another tree to the child of `parent` for `function`, and returns that. */
static uint32_t merge_node(struct call_tree *tree, uint32_t parent, uint32_t function,
			   const struct call_tree *other, size_t node)
{
	uint32_t place = child_of(tree, parent, function);

	merge_sums(&tree->nodes.items[place], &other->nodes.items[node]);
	if (tree->details.count)
		merge_details(&tree->details.items[place], &other->details.items[node]);
	return place;
}

static int compare_first_start(const void *left, const void *right, void *nodes)
{
	uint32_t a = *(const uint32_t *)left, b = *(const uint32_t *)right;
	uint64_t a_start = ((const struct tree_node *)nodes)[a].first_start;
	uint64_t b_start = ((const struct tree_node *)nodes)[b].first_start;

	return a_start != b_start ? COMPARE(a_start, b_start) : COMPARE(a, b);
}

/* Replaces the short lists of child_of() with whole ones, in the order of first calls. */
static void link_children(struct call_tree *tree)
{
	struct tree_node *nodes = tree->nodes.items;
	VECTOR(uint32_t) children = { 0 };

	drop_slots(tree);
	vector_for_each(node, &tree->nodes)
		node->first_child = 0;
	for (uint32_t i = 1; i < tree->nodes.count; i++) {
		nodes[i].next_sibling = nodes[nodes[i].parent].first_child;
		nodes[nodes[i].parent].first_child = i;
		if (nodes[i].parent != TREE_ROOT)
			continue;
		nodes[TREE_ROOT].total += nodes[i].total;
		if (tree->details.count)
			tree->details.items[TREE_ROOT].total_cost +=
				tree->details.items[i].total_cost;
	}
	vector_for_each(parent, &tree->nodes) {
		for (uint32_t i = parent->first_child; i; i = nodes[i].next_sibling)
			vector_push(&children, i);
		if (children.count > 1)
			qsort_r(children.items, children.count, sizeof(*children.items),
				compare_first_start, nodes);
		for (parent->first_child = 0; children.count; children.count--) {
			nodes[*vector_last(&children)].next_sibling = parent->first_child;
			parent->first_child = *vector_last(&children);
		}
	}
	vector_free(&children);
}

/* ---- Building ---- */

struct building {
	struct call_tree *tree;
	struct names *names;
};

static void start_worker(void *context, void *state)
{
	start_tree(state, ((const struct building *)context)->tree->details.count);
}

static uint64_t place_call(void *state, uint64_t caller, uint32_t function)
{
	return child_of(state, (uint32_t)caller, function);
}

static inline void add_call(struct call_tree *tree, uint64_t node, const struct call *call)
{
	merge_sums(&tree->nodes.items[node],
		   &(struct tree_node){ .calls = counts_as_call(call),
					.total = call->total,
					.self = call->self,
					.self_idle = call->self_idle,
					.self_allocated = call->self_allocated,
					.first_start = call->start });
	if (tree->details.count)
		merge_details(&tree->details.items[node],
			      &(struct node_details){ call->total, call->total, call->self,
						      call->self, call->total_cost, call->self_cost,
						      0 });
}

static void visit_call(void *state, const struct call *call)
{
	add_call(state, call->place, call);
}

/* Gives back the memory of nodes that are merged, so that a large tree is never held twice. */
static void release_nodes(struct tree_node *first, size_t count)
{
	size_t page = (size_t)getpagesize(), skipped = -(uintptr_t)first % page;

	madvise((char *)first + skipped, ALIGN_DOWN(count * sizeof(*first) - skipped, page),
		MADV_DONTNEED);
}

static void merge_worker(void *context, void *state)
{
	const struct building *building = context;
	struct call_tree *from = state;
	const struct tree_node *nodes = from->nodes.items;
	uint32_t *places = xcalloc(from->nodes.count, sizeof(*places));

	drop_slots(from);
	/* First marks the nodes to keep: some were placed for calls that turned out hidden. */
	for (size_t i = from->nodes.count - 1; i; i--)
		if (places[i] || nodes[i].first_start != UINT64_MAX)
			places[i] = places[nodes[i].parent] = 1;
	places[TREE_ROOT] = TREE_ROOT;
	for (size_t i = 1; i < from->nodes.count; i++) {
		if (i % NODES_PER_RELEASE == 0)
			release_nodes(from->nodes.items + i - NODES_PER_RELEASE, NODES_PER_RELEASE);
		if (places[i])
			places[i] = merge_node(
				building->tree, places[nodes[i].parent],
				names_representative(building->names, nodes[i].function), from, i);
	}
	free(places);
	call_tree_free(from);
}

static void build(struct call_tree *tree, struct trace *trace, struct names *names,
		  bool has_details)
{
	start_tree(tree, has_details);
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

void call_tree_build(struct call_tree *tree, struct trace *trace, struct names *names)
{
	build(tree, trace, names, false);
}

void call_tree_build_with_details(struct call_tree *tree, struct trace *trace, struct names *names)
{
	build(tree, trace, names, true);
}

void call_tree_begin(struct call_tree *tree)
{
	start_tree(tree, true);
}

uint32_t call_tree_child(struct call_tree *tree, uint32_t parent, uint32_t function)
{
	return child_of(tree, parent, function);
}

void call_tree_add_call(struct call_tree *tree, uint32_t node, const struct call *call)
{
	add_call(tree, node, call);
}

void call_tree_finish(struct call_tree *tree)
{
	link_children(tree);
}

void call_tree_extract(struct call_tree *part, const struct call_tree *tree, const bool *wanted,
		       node_list *sites)
{
	uint32_t *places = xcalloc(tree->nodes.count, sizeof(*places));

	start_tree(part, tree->details.count);
	for (uint32_t i = 1; i < tree->nodes.count; i++) {
		const struct tree_node *node = &tree->nodes.items[i];

		if (!places[node->parent] && !wanted[node_function(node->function)])
			continue;
		if (!places[node->parent])
			vector_push(sites, i);
		places[i] = merge_node(part, places[node->parent],
				       places[node->parent] ? node->function
							    : node_function(node->function),
				       tree, i);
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

		start_tree(&limited, false);
		for (size_t i = 1; i < tree->nodes.count; i++) {
			uint32_t parent = parents[nodes[i].parent];
			uint32_t place = merge_node(&limited, parent, nodes[i].function, tree, i);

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
	vector_free(&tree->details);
	drop_slots(tree);
}
