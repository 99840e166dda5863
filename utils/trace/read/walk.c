/* Delivers the steps of many tasks in order of time, or of one task after another. */
#include "utils/trace/read/walk.h"

/* How far to read on, only to learn whether a call is a leaf. */
#define LEAF_LOOKAHEAD 16
#define MAX_HELD_BLOCKS (ORDER_WINDOW + 2 * LEAF_LOOKAHEAD)
#define MAX_BATCH_SIZE (1 << 18)
#define BATCH_PER_BLOCK 2048
#define BATCH_GROWTH 4

static bool comes_before(struct heap_item a, struct heap_item b)
{
	return a.time != b.time ? a.time < b.time : a.player->task < b.player->task;
}

static void heap_push(struct trace_walk *walk, struct player *player)
{
	struct heap_item item = { player->playing->next.time, player };
	size_t place = walk->heap.count;

	vector_push(&walk->heap, item);
	for (; place && comes_before(item, walk->heap.items[(place - 1) / 2]);
	     place = (place - 1) / 2)
		walk->heap.items[place] = walk->heap.items[(place - 1) / 2];
	walk->heap.items[place] = item;
}

static struct player *heap_pop(struct trace_walk *walk)
{
	struct heap_item *items = walk->heap.items;
	struct player *first = items[0].player;
	size_t count = --walk->heap.count, place = 0;

	for (size_t child; (child = 2 * place + 1) < count; place = child) {
		child += child + 1 < count && comes_before(items[child + 1], items[child]);
		if (!comes_before(items[child], items[count]))
			break;
		items[place] = items[child];
	}
	items[place] = items[count];
	return first;
}

static void set_aside(struct trace_walk *walk, struct player *player)
{
	if (player->is_ready)
		heap_push(walk, player);
	else if (!player->stack.depth)
		player_remove(walk, player);
}

void walk_wake(struct trace_walk *walk, struct player *player)
{
	if (player->is_ready || (walk->streamed_task && walk->streamed_task != player->task))
		return;
	player_advance(walk, player);
	if (player != walk->current)
		set_aside(walk, player);
}

static void free_spent(struct trace_walk *walk)
{
	while (walk->spent_pieces.count)
		feed_free_piece(walk, walk->spent_pieces.items[--walk->spent_pieces.count]);
	while (walk->spent_values.count)
		free(walk->spent_values.items[--walk->spent_values.count]);
}

/* The first batches are small, so that the first steps come at once. */
static void begin_batch(struct trace_walk *walk, uint32_t first)
{
	uint32_t tasks = walk->trace->summary.tasks, wanted = 0;

	walk->first_task = walk->streamed_task = first;
	walk->last_task = tasks;
	while (walk->first_task < tasks && !feed_wants_task(walk, walk->first_task))
		walk->streamed_task = ++walk->first_task;
	for (uint32_t task = walk->first_task; task < tasks; task++)
		if (feed_wants_task(walk, task) && ++wanted == walk->batch_size) {
			walk->last_task = task;
			break;
		}
	feed_begin_pass(walk);
}

/* A small batch stays in the cache; a large one pays where each pass reads many blocks. */
static uint32_t next_batch_size(const struct trace_walk *walk)
{
	uint64_t grown = (uint64_t)(walk->last_task - walk->first_task + 1) * BATCH_GROWTH;

	return MIN(MIN(grown, (walk->blocks_read + 1) * BATCH_PER_BLOCK), MAX_BATCH_SIZE);
}

/* Once a pass is fed: lets its next task play, or begins the next pass. False at the end. */
static bool take_next_turn(struct trace_walk *walk)
{
	if (walk->options.order != WALK_BY_TASK || walk->options.task)
		return false;
	if (walk->streamed_task < walk->last_task) {
		struct player *player = map_get_pointer(&walk->players, ++walk->streamed_task);

		if (player)
			walk_wake(walk, player);
		return true;
	}
	if (walk->last_task >= walk->trace->summary.tasks)
		return false;
	trace_report_progress(walk->trace, walk->last_task, walk->trace->summary.tasks);
	walk->batch_size = next_batch_size(walk);
	feed_end_pass(walk);
	begin_batch(walk, walk->last_task + 1);
	return true;
}

struct trace_walk *walk_begin(struct trace *trace, const struct lens *lens,
			      const struct walk_options *options)
{
	struct trace_walk *walk = xcalloc(1, sizeof(*walk));

	walk->trace = trace;
	walk->lens = lens;
	walk->store = &lens->source->store;
	walk->options = *options;
	walk->selection = options->unfiltered ? NULL : trace->filter;
	walk->range = options->unfiltered ? ALL_TIME : trace->range;
	if (options->to && !trace->summary.untimed)
		walk->range = (struct time_range){ options->from, options->to };
	walk->root.scope = lens->filter->root;
	walk->root.mutes_events = walk->selection && walk->selection->test;
	walk->has_late_rules = walk->root.mutes_events || walk->root.scope.time_limit ||
			       walk->range.from || walk->range.to != UINT64_MAX ||
			       (walk->selection && walk->selection->tids.count);
	walk->batch_size = 1;
	if (options->order == WALK_BY_TASK && !options->task) {
		begin_batch(walk, 1);
		return walk;
	}
	walk->streamed_task = options->task <= trace->summary.tasks ? options->task : 0;
	walk->first_task = options->task ? options->task : 1;
	walk->last_task = options->task ? walk->streamed_task : trace->summary.tasks;
	feed_begin_pass(walk);
	return walk;
}

struct trace_walk *trace_walk_begin(struct trace *trace, const struct walk_options *options)
{
	return walk_begin(trace, trace_lens(trace, options->unfiltered), options);
}

/* Whether a step at this time can go before all that is still to be fed. */
static bool is_safe_to_deliver(const struct trace_walk *walk, uint64_t time)
{
	return time <= walk->horizon || walk->streamed_task || walk->is_fed ||
	       walk->held_blocks >= MAX_HELD_BLOCKS;
}

static struct player *choose_player(struct trace_walk *walk)
{
	if (walk->current)
		set_aside(walk, walk->current);
	walk->current = NULL;
	while (!walk->heap.count || !is_safe_to_deliver(walk, walk->heap.items[0].time)) {
		if (!walk->is_fed)
			feed_more(walk);
		else if (!take_next_turn(walk))
			return NULL;
		free_spent(walk);
	}
	return heap_pop(walk);
}

static bool may_go_on(const struct trace_walk *walk, const struct player *player)
{
	if (!player || !player->is_ready)
		return false;

	uint64_t time = player->playing->next.time;

	return (!walk->heap.count || time <= walk->heap.items[0].time) &&
	       is_safe_to_deliver(walk, time);
}

/* The entry was delivered, and the player has advanced as far as it could. */
static bool is_leaf(struct trace_walk *walk, struct player *player, size_t end_index)
{
	if (unlikely(!player->is_ready)) {
		if (!walk->options.hidden_events &&
		    scope_is_shut(walk->lens->filter,
				  player->stack.frames[walk->entered_level - 1].scope))
			return true;
		while (!player->is_ready && !walk->is_fed && walk->held_blocks < MAX_HELD_BLOCKS &&
		       end_index - walk->next_block <= LEAF_LOOKAHEAD)
			feed_more(walk);
	}
	return player->is_ready && player->playing->next.kind == STEP_EXIT;
}

static void remove_times(struct step *step)
{
	step->time = step->event.time = 0;
	step->call.start = step->call.end = step->call.total = step->call.self = 0;
}

const struct step *trace_walk_next(struct trace_walk *walk)
{
	if (unlikely(walk->spent_pieces.count | walk->spent_values.count))
		free_spent(walk);
	if (!may_go_on(walk, walk->current))
		walk->current = choose_player(walk);

	struct player *player = walk->current;

	if (!player)
		return NULL;

	size_t end_index = player->playing->next.end_index;

	player_deliver(walk, player);
	if (walk->step.kind == STEP_ENTRY)
		walk->step.is_leaf = is_leaf(walk, player, end_index);
	if (unlikely(walk->trace->summary.untimed))
		remove_times(&walk->step);
	return &walk->step;
}

void trace_walk_set_place(struct trace_walk *walk, uint64_t place)
{
	struct stack *stack = &walk->current->stack;
	uint32_t top = stack->depth +
		       (walk->current->is_ready && walk->current->playing->next.kind == STEP_ENTRY);

	/* The player has already gone on into the call. */
	for (uint32_t level = walk->entered_level; level <= top; level++)
		stack->frames[level - 1].place = place;
}

void trace_walk_callers(const struct trace_walk *walk, function_ids *callers)
{
	const struct trace *trace = walk->trace;
	const struct frame *frames = walk->current->stack.frames;

	callers->count = 0;
	if (walk->lens->source == trace->sifted &&
	    backtraces_find(&trace->backtraces, &walk->step.call, callers))
		return;
	for (uint32_t level = 0; level + 1 < walk->entered_level; level++)
		if (!(trace_function(trace, frames[level].function)->flags & FUNCTION_NOISE) ||
		    trace->filter->show_noise)
			vector_push(callers, frames[level].function);
}

void trace_walk_end(struct trace_walk *walk)
{
	if (!walk)
		return;
	free_spent(walk);
	feed_end_pass(walk);
	vector_for_each(player, &walk->spare_players) {
		free((*player)->stack.frames);
		free(*player);
	}
	vector_for_each(playing, &walk->spare_playings) {
		vector_free(&(*playing)->endings);
		free(*playing);
	}
	vector_free(&walk->spare_players);
	vector_free(&walk->spare_playings);
	vector_free(&walk->heap);
	vector_free(&walk->horizons);
	vector_free(&walk->spent_pieces);
	vector_free(&walk->spent_values);
	stream_reader_free(&walk->reader);
	map_free(&walk->players);
	free(walk);
}
