/*
 * Calls are paired by what they were given, not by their order, which is often the scheduler's. So
 * is which worker gets a job, and so calls that are left over may be paired across tasks.
 */
#include "utils/show/analysis/run_difference.h"

/* Something of either run that is still to be paired. */
struct candidate {
	uint64_t key;
	uint32_t index;
};

typedef VECTOR(struct candidate) candidate_list;

struct twins {
	uint32_t index[2];
};

typedef VECTOR(struct twins) twins_list;

struct comparison {
	struct run_outline *runs;
	difference_list *differences;
	twins_list parents; /* whose callees are, or are to be, compared */
	size_t compared;
	candidate_list left_over[2];
};

static int compare_indexes(const void *left, const void *right)
{
	return COMPARE(((const struct candidate *)left)->index,
		       ((const struct candidate *)right)->index);
}

static int compare_keys(const void *left, const void *right)
{
	const struct candidate *a = left, *b = right;

	return a->key != b->key ? COMPARE(a->key, b->key) : compare_indexes(a, b);
}

/* Takes those with equal keys out of the two lists, the earliest first, and lists them. */
static void pair_off(candidate_list lists[2], twins_list *paired)
{
	size_t next[2] = { 0 }, kept[2] = { 0 };

	paired->count = 0;
	vector_sort(&lists[0], compare_keys);
	vector_sort(&lists[1], compare_keys);
	while (next[0] < lists[0].count || next[1] < lists[1].count) {
		int order = next[0] == lists[0].count	? 1
			    : next[1] == lists[1].count ? -1
							: COMPARE(lists[0].items[next[0]].key,
								  lists[1].items[next[1]].key);
		int side = order > 0;

		if (order)
			lists[side].items[kept[side]++] = lists[side].items[next[side]++];
		else
			vector_push(paired, (struct twins){ { lists[0].items[next[0]++].index,
							      lists[1].items[next[1]++].index } });
	}
	lists[0].count = kept[0];
	lists[1].count = kept[1];
}

/* ---- Tasks ---- */

enum likeness {
	ALL_THE_SAME,
	SAME_ARGUMENTS,
	SAME_NAME,
};

static void mark_pools(struct run_outline runs[2])
{
	for (int counted = 0; counted < 2; counted++) {
		struct map counts = { 0 };

		vector_for_each(task, &runs[counted].tasks)
			map_put(&counts, (*task)->site, map_get(&counts, (*task)->site) + 1);
		for (int side = 0; side < 2; side++)
			vector_for_each(task, &runs[side].tasks)
				(*task)->is_pooled |= map_get(&counts, (*task)->site) > 1;
		map_free(&counts);
	}
}

static void take_twin_tasks(struct outlined_task *a, struct outlined_task *b)
{
	size_t equal = 0;

	while (equal < MIN(a->marks.count, b->marks.count) &&
	       a->marks.items[equal] == b->marks.items[equal])
		equal++;
	/* Something of each must be left to keep. */
	a->equal_marks = b->equal_marks =
		equal - (equal && equal == MIN(a->marks.count, b->marks.count));
}

/* Lists the pairs that differ, and marks all tasks without an equal as wanted. */
static void pair_tasks(struct run_outline runs[2], twins_list *differing)
{
	candidate_list lists[2] = { 0 };
	twins_list paired = { 0 };

	for (int side = 0; side < 2; side++)
		for (uint32_t i = 0; i < runs[side].tasks.count; i++)
			if (runs[side].tasks.items[i]->steps)
				vector_push(&lists[side], (struct candidate){ 0, i });
	for (enum likeness likeness = ALL_THE_SAME; likeness <= SAME_NAME; likeness++) {
		for (int side = 0; side < 2; side++)
			vector_for_each(candidate, &lists[side]) {
				struct outlined_task *task =
					runs[side].tasks.items[candidate->index];
				const uint64_t traits[] = { task->whole, task->first_args, 0 };

				candidate->key = hash_pair(task->site, traits[likeness]);
				task->is_wanted = likeness != ALL_THE_SAME;
			}
		pair_off(lists, &paired);
		for (size_t i = 0; likeness != ALL_THE_SAME && i < paired.count; i++) {
			take_twin_tasks(runs[0].tasks.items[paired.items[i].index[0]],
					runs[1].tasks.items[paired.items[i].index[1]]);
			vector_push(differing, paired.items[i]);
		}
	}
	vector_free(&paired);
	vector_free(&lists[0]);
	vector_free(&lists[1]);
}

/* ---- Calls ---- */

static struct outlined_call *call_at(const struct comparison *comparison, int side, uint32_t index)
{
	return &comparison->runs[side].calls.items[index];
}

static void mark_traded(struct comparison *comparison, int side, uint32_t index)
{
	for (struct outlined_call *call;
	     (index = call_at(comparison, side, index)->parent) &&
	     !((call = call_at(comparison, side, index))->flags & OUTLINED_TRADED);)
		call->flags |= OUTLINED_TRADED;
}

static void join(struct comparison *comparison, struct twins twins, enum likeness likeness)
{
	struct outlined_call *a = call_at(comparison, 0, twins.index[0]);
	struct outlined_call *b = call_at(comparison, 1, twins.index[1]);

	a->twin = twins.index[1];
	b->twin = twins.index[0];
	for (int side = 0; side < 2 && call_at(comparison, 0, a->parent)->twin != b->parent; side++)
		mark_traded(comparison, side, twins.index[side]);
	if (likeness != ALL_THE_SAME)
		vector_push(&comparison->parents, twins);
}

static void pair_calls(struct comparison *comparison, candidate_list lists[2])
{
	twins_list paired = { 0 };

	for (enum likeness likeness = ALL_THE_SAME; likeness <= SAME_ARGUMENTS; likeness++) {
		for (int side = 0; side < 2; side++)
			vector_for_each(candidate, &lists[side]) {
				const struct outlined_call *call =
					call_at(comparison, side, candidate->index);

				candidate->key = hash_pair(
					call->context, likeness == ALL_THE_SAME
							       ? call->whole
							       : hash_pair(call->name, call->args));
			}
		pair_off(lists, &paired);
		vector_for_each(twins, &paired)
			join(comparison, *twins, likeness);
	}
	vector_free(&paired);
}

static void compare_callees(struct comparison *comparison, struct twins parents)
{
	candidate_list lists[2] = { 0 };

	for (int side = 0; side < 2; side++)
		for (uint32_t i = call_at(comparison, side, parents.index[side])->first_child; i;
		     i = call_at(comparison, side, i)->next_sibling)
			vector_push(&lists[side], (struct candidate){ 0, i });
	pair_calls(comparison, lists);
	for (int side = 0; side < 2; side++) {
		vector_for_each(candidate, &lists[side])
			if (call_at(comparison, side, candidate->index)->flags & OUTLINED_POOLED)
				vector_push(&comparison->left_over[side], *candidate);
		vector_free(&lists[side]);
	}
}

static void compare_all(struct comparison *comparison)
{
	enum {
		MOST_ROUNDS = 16
	};

	for (int round = 0; comparison->compared < comparison->parents.count; round++) {
		while (comparison->compared < comparison->parents.count)
			compare_callees(comparison,
					comparison->parents.items[comparison->compared++]);
		if (round < MOST_ROUNDS)
			pair_calls(comparison, comparison->left_over);
	}
}

/* ---- What is left ---- */

static void add_difference(struct comparison *comparison, struct difference difference,
			   const bool *healed)
{
	const struct outlined_call *parent = call_at(comparison, 1, difference.parents[1]);
	const struct outlined_call *own = call_at(comparison, 1, difference.calls[1]);

	if (!difference.when)
		difference.when = difference.calls[1]	  ? own->entered
				  : difference.parents[1] ? parent->left
							  : UINT32_MAX;
	difference.is_healed = difference.kind != DIFFERENT_RESULTS &&
			       difference.kind != DIFFERENT_ENDS && healed[difference.parents[1]];
	vector_push(comparison->differences, difference);
}

/* A call that one run lacks is no difference if that run did not get so far. */
static uint32_t first_single(const struct comparison *comparison, struct twins parents, int side,
			     uint32_t *count)
{
	uint32_t first = 0;

	if (call_at(comparison, !side, parents.index[!side])->flags &
	    (OUTLINED_OPEN | OUTLINED_CUT))
		return 0;
	for (uint32_t i = call_at(comparison, side, parents.index[side])->first_child; i;
	     i = call_at(comparison, side, i)->next_sibling) {
		*count += !call_at(comparison, side, i)->twin;
		first = first || call_at(comparison, side, i)->twin ? first : i;
	}
	return first;
}

static void find_other_order(struct comparison *comparison, struct twins parents,
			     const bool *healed)
{
	const struct outlined_call *a = call_at(comparison, 0, parents.index[0]);
	const struct outlined_call *b = call_at(comparison, 1, parents.index[1]);
	uint32_t next[2] = { a->first_child, b->first_child };

	if ((a->flags | b->flags) &
	    (OUTLINED_SYNCHRONISED | OUTLINED_TRADED | OUTLINED_CUT | OUTLINED_OPEN))
		return;
	while (next[0] && next[1] &&
	       (call_at(comparison, 0, next[0])->twin == next[1] ||
		(call_at(comparison, 0, next[0])->name == call_at(comparison, 1, next[1])->name &&
		 call_at(comparison, 0, next[0])->args == call_at(comparison, 1, next[1])->args)))
		for (int side = 0; side < 2; side++)
			next[side] = call_at(comparison, side, next[side])->next_sibling;
	if (next[0] && next[1])
		add_difference(
			comparison,
			(struct difference){ DIFFERENT_ORDER,
					     { next[0], next[1] },
					     .parents = { parents.index[0], parents.index[1] } },
			healed);
}

static void find_other_callees(struct comparison *comparison, struct twins parents,
			       const bool *healed)
{
	struct difference found = { DIFFERENT_CALLS,
				    .parents = { parents.index[0], parents.index[1] } };

	for (int side = 0; side < 2; side++)
		found.calls[side] = first_single(comparison, parents, side, &found.more);
	if (!found.more) {
		find_other_order(comparison, parents, healed);
		return;
	}
	found.more -= !!found.calls[0] + !!found.calls[1];
	if (call_at(comparison, 0, found.calls[0])->name ==
	    call_at(comparison, 1, found.calls[1])->name)
		found.kind = DIFFERENT_ARGUMENTS;
	add_difference(comparison, found, healed);
}

/* A goroutine that was about to return when the program ended is not stuck. */
static bool is_stuck(const struct comparison *comparison, int side,
		     const struct outlined_call *call)
{
	const struct outlined_call *twin = call_at(comparison, !side, call->twin);
	bool has_stuck_callee = false;

	for (uint32_t i = call->first_child; i; i = call_at(comparison, side, i)->next_sibling)
		has_stuck_callee = (call_at(comparison, side, i)->flags & OUTLINED_OPEN) &&
				   call_at(comparison, side, i)->twin;
	return (call->flags & OUTLINED_OPEN) && !(twin->flags & OUTLINED_OPEN) &&
	       !has_stuck_callee &&
	       (call->duration > twin->duration + STUCK_AFTER ||
		!trace_task(comparison->runs[side].trace, call->task)->info.parent);
}

static void find_other_end(struct comparison *comparison, struct twins twins, const bool *healed)
{
	const struct outlined_call *a = call_at(comparison, 0, twins.index[0]);
	const struct outlined_call *b = call_at(comparison, 1, twins.index[1]);
	struct difference found = { DIFFERENT_RESULTS,
				    { twins.index[0], twins.index[1] },
				    { a->parent, b->parent },
				    .when = b->left };

	if (!a->number || a->results == b->results || ((a->flags | b->flags) & OUTLINED_CUT))
		return;
	if ((a->flags | b->flags) & OUTLINED_OPEN)
		found.kind = DIFFERENT_ENDS;
	if (found.kind == DIFFERENT_ENDS ? is_stuck(comparison, 0, a) || is_stuck(comparison, 1, b)
					 : !((a->flags | b->flags) & OUTLINED_TRADED))
		add_difference(comparison, found, healed);
}

static uint64_t outcome_of(const struct outlined_call *call)
{
	return hash_pair(hash_pair(call->context, call->name),
			 hash_pair(call->args, call->results));
}

/* Workers that got each other's results, as from one counter, differ only in their turns. */
static void drop_swapped_results(struct comparison *comparison)
{
	difference_list *all = comparison->differences;
	struct map balance = { 0 };
	size_t kept = 0;

	vector_for_each(found, all)
		for (int side = 0; side < 2 && found->kind == DIFFERENT_RESULTS; side++) {
			uint64_t key = outcome_of(call_at(comparison, side, found->calls[side]));

			map_put(&balance, key, map_get(&balance, key) + (side ? 1 : UINT64_MAX));
		}
	vector_for_each(found, all) {
		bool is_swapped = found->kind == DIFFERENT_RESULTS;

		for (int side = 0; side < 2 && is_swapped; side++) {
			const struct outlined_call *call =
				call_at(comparison, side, found->calls[side]);

			is_swapped = (call->flags & OUTLINED_POOLED) &&
				     !map_get(&balance, outcome_of(call));
		}
		if (!is_swapped)
			all->items[kept++] = *found;
	}
	all->count = kept;
	map_free(&balance);
}

static int compare_differences(const void *left, const void *right)
{
	const struct difference *a = left, *b = right;

	return a->when != b->when ? COMPARE(a->when, b->when)
				  : COMPARE(b->parents[1], a->parents[1]);
}

static void list_differences(struct comparison *comparison)
{
	bool *healed = xcalloc(comparison->runs[1].calls.count, sizeof(*healed));

	for (uint32_t i = 1; i < comparison->runs[1].calls.count; i++) {
		const struct outlined_call *call = call_at(comparison, 1, i);

		healed[i] = healed[call->parent] ||
			    (call->twin && (call->flags & OUTLINED_TELLING) &&
			     call->results == call_at(comparison, 0, call->twin)->results);
	}
	vector_for_each(twins, &comparison->parents) {
		find_other_callees(comparison, *twins, healed);
		if (twins->index[0] && twins->index[1])
			find_other_end(comparison, *twins, healed);
	}
	drop_swapped_results(comparison);
	vector_sort(comparison->differences, compare_differences);
	free(healed);
}

static void begin_with_roots(struct comparison *comparison, const twins_list *tasks)
{
	struct run_outline *runs = comparison->runs;

	vector_for_each(twins, tasks) {
		struct twins roots = { { runs[0].tasks.items[twins->index[0]]->root,
					 runs[1].tasks.items[twins->index[1]]->root } };

		for (int side = 0; side < 2; side++)
			runs[side].tasks.items[twins->index[side]]->is_wanted = false;
		if (roots.index[0] && roots.index[1])
			join(comparison, roots, SAME_NAME);
	}
	for (int side = 0; side < 2; side++)
		vector_for_each(task, &runs[side].tasks) {
			struct twins alone = { 0 };

			alone.index[side] = (*task)->root;
			if ((*task)->is_wanted && (*task)->root)
				vector_push(&comparison->parents, alone);
		}
}

void run_differences_find(difference_list *differences, struct run_outline runs[2])
{
	struct comparison comparison = { .runs = runs, .differences = differences };
	twins_list tasks = { 0 };

	run_outline_sum_up(&runs[0]);
	run_outline_sum_up(&runs[1]);
	mark_pools(runs);
	pair_tasks(runs, &tasks);
	run_outline_keep_calls(&runs[0]);
	run_outline_keep_calls(&runs[1]);
	begin_with_roots(&comparison, &tasks);
	compare_all(&comparison);
	list_differences(&comparison);
	vector_free(&tasks);
	vector_free(&comparison.parents);
	vector_free(&comparison.left_over[0]);
	vector_free(&comparison.left_over[1]);
}
