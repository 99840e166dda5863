/* Where some stretches of time went: a tree of call stacks, with waits as its leaves. */
#include "utils/analysis/time_tree.h"

#include "utils/analysis/slowest.h"

/* A child with less than a third of its parent's time does not explain the parent. */
enum {
	SIGNIFICANT_PART = 3
};

struct frame {
	uint32_t node;
	uint64_t counted_before;
};

/* Moves through one task's calls and its stretches together. */
struct tally {
	struct time_tree *tree;
	const struct stretch *next, *end;
	uint64_t time, counted;
	VECTOR(struct frame) frames;
};

static uint64_t child_key(uint32_t parent, enum task_state state, uint32_t subject)
{
	return (uint64_t)parent << 34 | (uint64_t)state << 32 | subject;
}

static uint32_t child_of(struct time_tree *tree, uint32_t parent, enum task_state state,
			 uint32_t subject)
{
	uint32_t child = (uint32_t)map_get(&tree->children, child_key(parent, state, subject));

	if (child)
		return child;
	vector_push(&tree->nodes,
		    (struct time_node){ .parent = parent, .state = state, .subject = subject });
	map_put(&tree->children, child_key(parent, state, subject), tree->nodes.count - 1);
	return (uint32_t)tree->nodes.count - 1;
}

uint32_t time_tree_find(const struct time_tree *tree, uint32_t parent, const struct time_node *like)
{
	return (uint32_t)map_get(&tree->children, child_key(parent, like->state, like->subject));
}

void time_tree_start(struct time_tree *tree)
{
	*tree = (struct time_tree){ 0 };
	vector_push(&tree->nodes, (struct time_node){ 0 });
}

static uint32_t current_node(const struct tally *tally)
{
	return tally->frames.count ? vector_last(&tally->frames)->node : 0;
}

static void count_time(struct tally *tally, const struct stretch *stretch, uint64_t time)
{
	uint32_t index = current_node(tally);

	if (stretch->wait)
		index = child_of(tally->tree, index, stretch->state,
				 stretch->state == STATE_BLOCKED ? stretch->wait->reason : 0);

	struct time_node *node = &tally->tree->nodes.items[index];

	tally->counted += time;
	node->self += time;
	if (!stretch->wait)
		return;
	node->calls++;
	if (time > node->heaviest_time) {
		node->heaviest_time = time;
		node->wait = stretch->wait;
	}
}

/* Gives the innermost call whatever the stretches cover up to `time`. */
static void advance(struct tally *tally, uint64_t time)
{
	for (; tally->next < tally->end; tally->next++) {
		uint64_t covered = overlap(tally->time, time, tally->next->from, tally->next->to);

		if (covered)
			count_time(tally, tally->next, covered);
		if (tally->next->to > time)
			break;
	}
	tally->time = MAX(tally->time, time);
}

static void enter(struct tally *tally, uint32_t function)
{
	uint32_t node = current_node(tally);

	if (!node || tally->tree->nodes.items[node].subject != function)
		node = child_of(tally->tree, node, STATE_RUNNING, function);
	vector_push(&tally->frames, (struct frame){ node, tally->counted });
}

static struct bytes copy_bytes(struct bytes bytes)
{
	return (struct bytes){ bytes.size ? xmemdup(bytes.data, bytes.size) : NULL, bytes.size };
}

static void free_values(const struct call *call)
{
	free((void *)call->args.data);
	free((void *)call->results.data);
}

static void leave(struct tally *tally, const struct call *call)
{
	struct frame frame = tally->frames.items[--tally->frames.count];
	struct time_node *node = &tally->tree->nodes.items[frame.node];
	uint64_t time = tally->counted - frame.counted_before;

	node->calls += time > 0;
	if (node->call.task && time <= node->heaviest_time)
		return;
	free_values(&node->call);
	node->heaviest_time = time;
	node->call = *call;
	node->call.args = copy_bytes(call->args);
	node->call.results = copy_bytes(call->results);
}

static void add_task(struct tally *tally, struct trace *trace, const struct call *top)
{
	struct walk_options options = { .task = tally->next->task,
					.from = tally->next->from,
					.to = tally->end[-1].to };
	struct trace_walk *walk = trace_walk_begin(trace, &options);
	const struct step *step;

	tally->time = options.from;
	while ((step = trace_walk_next(walk))) {
		if (step->kind == STEP_EVENT)
			continue;
		advance(tally, step->time);
		if (step->kind == STEP_EXIT && tally->frames.count)
			leave(tally, &step->call);
		else if (step->kind == STEP_ENTRY &&
			 (!top || tally->frames.count || is_same_call(&step->call, top)))
			enter(tally, step->call.function);
	}
	advance(tally, options.to);
	trace_walk_end(walk);
	vector_free(&tally->frames);
}

void time_tree_add(struct time_tree *tree, struct trace *trace, const stretch_list *stretches,
		   const struct call *top)
{
	const struct stretch *items = stretches->items;

	for (size_t first = 0, end = 0; first < stretches->count; first = end) {
		while (end < stretches->count && items[end].task == items[first].task)
			end++;
		add_task(&(struct tally){ .tree = tree, .next = items + first, .end = items + end },
			 trace, top);
	}
}

void time_tree_finish(struct time_tree *tree)
{
	for (size_t i = tree->nodes.count; i--;) {
		struct time_node *node = &tree->nodes.items[i];

		node->total += node->self;
		node->running += node->state == STATE_RUNNING ? node->self : 0;
		if (i) {
			tree->nodes.items[node->parent].total += node->total;
			tree->nodes.items[node->parent].running += node->running;
		}
	}
}

uint32_t time_tree_heaviest(const struct time_tree *tree)
{
	const struct time_node *nodes = tree->nodes.items;
	uint32_t *largest = xcalloc(tree->nodes.count, sizeof(*largest)), node = 0;

	for (uint32_t i = 1; i < tree->nodes.count; i++) {
		uint32_t *rival = &largest[nodes[i].parent];

		if (!*rival || nodes[i].total > nodes[*rival].total)
			*rival = i;
	}
	for (uint32_t child; (child = largest[node]); node = child)
		if (nodes[child].total <= nodes[node].self ||
		    (node && nodes[child].total < nodes[node].total / SIGNIFICANT_PART))
			break;
	free(largest);
	return node;
}

void time_tree_free(struct time_tree *tree)
{
	vector_for_each(node, &tree->nodes)
		free_values(&node->call);
	vector_free(&tree->nodes);
	map_free(&tree->children);
}
