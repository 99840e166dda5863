/* Where some stretches of time went: a tree of call stacks, with waits as its leaves. */
#include "utils/show/analysis/time_tree.h"

#include "utils/show/analysis/slowest.h"
#include "utils/show/analysis/values.h"
#include "utils/show/analysis/visit.h"

/* A child with less than a third of its parent's time does not explain the parent. */
enum {
	SIGNIFICANT_PART = 3
};

/* A walk of one task decodes whole blocks, so for many tasks one walk of all is quicker. */
enum {
	MAX_SEPARATE_WALKS = 64
};

struct tree_level {
	uint32_t node;
	uint64_t counted_before;
	uint64_t running; /* in the call itself, as clocked */
};

/* Moves through one task's calls and its stretches together. */
struct time_totals {
	struct time_tree *tree;
	struct period period; /* from its first stretch to its last */
	const struct stretch *next, *end;
	uint64_t time, counted;
	VECTOR(struct tree_level) frames;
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

static uint32_t current_node(const struct time_totals *tally)
{
	return tally->frames.count ? vector_last(&tally->frames)->node : 0;
}

static void count_time(struct time_totals *tally, const struct stretch *stretch, uint64_t time)
{
	uint32_t index = current_node(tally);

	if (stretch->wait)
		index = child_of(tally->tree, index, stretch->state,
				 stretch->state == STATE_BLOCKED ? stretch->wait->reason
								 : stretch->wait->hold);

	struct time_node *node = &tally->tree->nodes.items[index];

	tally->counted += time;
	node->self += time;
	if ((!stretch->wait || stretch->state == STATE_ASSISTING) && tally->frames.count)
		vector_last(&tally->frames)->running += time;
	if (!stretch->wait)
		return;
	node->calls++;
	if (time > node->heaviest_time) {
		node->heaviest_time = time;
		node->wait = stretch->wait;
	}
}

/* Gives the innermost call whatever the stretches cover up to `time`. */
static void advance(struct time_totals *tally, uint64_t time)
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

static void enter(struct time_totals *tally, uint32_t function)
{
	uint32_t node = current_node(tally);

	if (!node || tally->tree->nodes.items[node].subject != function)
		node = child_of(tally->tree, node, STATE_RUNNING, function);
	vector_push(&tally->frames, (struct tree_level){ node, tally->counted, 0 });
}

static void leave(struct time_totals *tally, const struct call *call)
{
	struct tree_level frame = tally->frames.items[--tally->frames.count];
	struct time_node *node = &tally->tree->nodes.items[frame.node];
	uint64_t cost =
		frame.running - MIN(frame.running, running_time(call->self, call->self_idle));

	cost = MIN(MIN(cost, call->self_cost), node->self);
	allocations_add(&node->allocated, call->self_allocated);
	node->calls += tally->counted > frame.counted_before || cost;
	node->self -= cost;
	node->cost += cost;
	tally->counted -= cost;

	uint64_t time = tally->counted - frame.counted_before;

	if (node->call.task && time <= node->heaviest_time)
		return;
	call_free_values(&node->call);
	node->heaviest_time = time;
	node->call = call_with_own_values(call);
}

static void take_sample(struct time_totals *tally, const struct step *step)
{
	advance(tally, step->time);
	if (tally->next < tally->end && tally->next->from <= step->time && tally->frames.count)
		sample_counts_add(&tally->tree->samples,
				  (struct sample_count){ step->task, current_node(tally),
							 step->event.sample, 1 });
}

static void take_step(struct time_totals *tally, const struct step *step, const struct call *top)
{
	if (step->kind == STEP_EVENT && step->event.kind == EVENT_SAMPLE)
		take_sample(tally, step);
	if (step->kind == STEP_EVENT || step->call.end < tally->period.from ||
	    step->call.start > tally->period.to)
		return;
	advance(tally, step->time);
	if (step->kind == STEP_EXIT && tally->frames.count)
		leave(tally, &step->call);
	else if (step->kind == STEP_ENTRY &&
		 (!top || tally->frames.count || is_same_call(&step->call, top)))
		enter(tally, step->call.function);
}

/* In one walk: of the task, if there is but one, or else of all. */
static void add_tasks(struct time_totals *tallies, size_t count, struct trace *trace,
		      const struct call *top)
{
	struct walk_options options = { .task = count == 1 ? tallies->period.task : 0,
					.from = UINT64_MAX,
					.samples = true };
	struct map by_task = { 0 };

	for (struct time_totals *tally = tallies; tally < tallies + count; tally++) {
		options.from = MIN(options.from, tally->period.from);
		options.to = MAX(options.to, tally->period.to);
		map_put_pointer(&by_task, tally->period.task, tally);
	}

	struct trace_walk *walk = trace_walk_begin(trace, &options);

	for (const struct step *step; (step = trace_walk_next(walk));) {
		struct time_totals *tally = map_get_pointer(&by_task, step->task);

		if (tally)
			take_step(tally, step, top);
		/* Very many tasks may pass, each with few calls. */
		if (tally && !tally->frames.count && count > 1)
			vector_free(&tally->frames);
	}
	for (struct time_totals *tally = tallies; tally < tallies + count; tally++) {
		advance(tally, tally->period.to);
		vector_free(&tally->frames);
	}
	trace_walk_end(walk);
	map_free(&by_task);
}

void time_tree_add(struct time_tree *tree, struct trace *trace, const stretch_list *stretches,
		   const struct call *top)
{
	VECTOR(struct time_totals) tallies = { 0 };

	vector_for_each(stretch, stretches) {
		if (!tallies.count || vector_last(&tallies)->period.task != stretch->task)
			vector_push(&tallies, (struct time_totals){
						      .tree = tree,
						      .period = { stretch->from, 0, stretch->task },
						      .next = stretch,
						      .time = stretch->from });
		vector_last(&tallies)->period.to = stretch->to;
		vector_last(&tallies)->end = stretch + 1;
	}

	size_t together = tallies.count > MAX_SEPARATE_WALKS ? tallies.count : 1;

	for (size_t first = 0; first < tallies.count; first += together)
		add_tasks(&tallies.items[first], together, trace, top);
	vector_free(&tallies);
}

void time_tree_finish(struct time_tree *tree)
{
	for (size_t i = tree->nodes.count; i--;) {
		struct time_node *node = &tree->nodes.items[i];

		node->total += node->self;
		node->running += node->state == STATE_RUNNING ? node->self : 0;
		if (i) {
			tree->nodes.items[node->parent].total += node->total;
			tree->nodes.items[node->parent].cost += node->cost;
			allocations_add(&tree->nodes.items[node->parent].allocated,
					node->allocated);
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

void time_tree_samples(const struct time_tree *tree, uint32_t node, struct sample_counts *counts)
{
	vector_for_each(sample, &tree->samples.items)
		if (sample->function == node)
			sample_counts_add(counts,
					  (struct sample_count){ 0, tree->nodes.items[node].subject,
								 sample->place, sample->count });
}

void time_tree_free(struct time_tree *tree)
{
	vector_for_each(node, &tree->nodes)
		call_free_values(&node->call);
	vector_free(&tree->nodes);
	map_free(&tree->children);
	sample_counts_free(&tree->samples);
}
