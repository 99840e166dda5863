/* Reads the blocks that a walk needs, in order, and queues their segments by task. */
#include "utils/trace/read/walk.h"

/* What a pass by task may hold for the tasks whose turn is still to come. */
#define MAX_COPIED_SIZE (64 << 20)

bool feed_wants_task(void *context, uint32_t task)
{
	struct trace_walk *walk = context;

	return task >= walk->first_task && task <= walk->last_task &&
	       (!walk->selection || walk->options.task ||
		trace_task_is_selected(walk->trace, task));
}

struct block_span {
	uint32_t first, last; /* numbers */
};

static void include_task(struct trace_walk *walk, uint32_t task, struct block_span *span)
{
	if (!feed_wants_task(walk, task))
		return;

	const struct task_entry *entry = tasks_get(&walk->lens->source->tasks, task);

	if (entry->last_block) {
		span->first = MIN(span->first, entry->first_block);
		span->last = MAX(span->last, entry->last_block);
	}
}

static struct block_span blocks_of_wanted_tasks(struct trace_walk *walk)
{
	struct block_span span = { UINT32_MAX, 0 };

	if (walk->streamed_task) {
		for (uint32_t task = walk->first_task; task <= walk->last_task; task++)
			include_task(walk, task, &span);
	} else if (walk->selection && walk->trace->selects_tasks) {
		map_for_each(task, &walk->trace->selected)
			include_task(walk, task->key, &span);
	} else {
		span = (struct block_span){ 0, UINT32_MAX };
	}
	return span;
}

static bool starts_section(const struct store *store, size_t index)
{
	return store->blocks.items[index].header.flags & CHUNK_SECTION;
}

static size_t next_section(const struct store *store, size_t index)
{
	while (index < store->blocks.count && !starts_section(store, index))
		index++;
	return index;
}

/* The last section before which nothing reaches `time`. */
static size_t section_for_time(const struct store *store, uint64_t time)
{
	size_t section = 0;

	for (size_t i = 1; i < store->blocks.count && store->blocks.items[i - 1].reach < time; i++)
		if (starts_section(store, i))
			section = i;
	return section;
}

static void move_to(struct trace_walk *walk, size_t index)
{
	walk->next_block = index;
	walk->horizon = store_horizon(walk->store, index);
}

void feed_begin_pass(struct trace_walk *walk)
{
	const struct store *store = walk->store;
	struct block_span span = blocks_of_wanted_tasks(walk);
	size_t section = section_for_time(store, walk->range.from);
	size_t first = store_find_block(store, span.first);

	/* Tasks have no open calls before their first block, so reading can start right there. */
	walk->is_resuming = first <= section || first == store->blocks.count ||
			    store->blocks.items[first].header.block != span.first;
	move_to(walk, walk->is_resuming ? next_section(store, MAX(first, section)) : first);
	if (walk->next_block < store->blocks.count)
		walk->restart = restart_at(store, walk->next_block);
	walk->end_block = span.last == UINT32_MAX ? store->blocks.count
						  : store_find_block(store, span.last + 1);
	for (walk->blocks_in_range = walk->end_block; walk->blocks_in_range;
	     walk->blocks_in_range--) {
		const struct chunk_header *last =
			&store->blocks.items[walk->blocks_in_range - 1].header;

		if (last->kind == CHUNK_CALLS && last->low <= walk->range.to)
			break;
	}
	walk->is_fed = walk->has_passed_range = false;
	walk->blocks_read = 0;
	closings_init(&walk->closings, &walk->lens->source->tasks, feed_wants_task, walk);
}

typedef VECTOR(struct player *) player_list;

/* Players come and go as they play, so a loop over them needs a list of its own. */
static player_list list_players(const struct trace_walk *walk)
{
	player_list players = { 0 };

	map_for_each(entry, &walk->players)
		vector_push(&players, entry->pointer);
	return players;
}

static void remove_players_after(struct trace_walk *walk, uint32_t task)
{
	player_list players = list_players(walk);

	vector_for_each(player, &players)
		if ((*player)->task > task)
			player_remove(walk, *player);
	vector_free(&players);
}

static void release_block(struct trace_walk *walk, struct shared_block *shared)
{
	if (--shared->users)
		return;
	if (!walk->streamed_task || walk->first_task == walk->last_task)
		closings_forget(&walk->closings, shared->number);
	walk->held_blocks--;
	block_free(&shared->block);
	free(shared);
}

void feed_end_pass(struct trace_walk *walk)
{
	remove_players_after(walk, 0);
	if (walk->feeding)
		release_block(walk, walk->feeding);
	closings_free(&walk->closings);
}

void feed_free_piece(struct trace_walk *walk, struct piece *piece)
{
	if (piece->block)
		release_block(walk, piece->block);
	walk->copied_size -= piece->copied_size;
	free(piece);
}

static struct piece *copy_segment(struct trace_walk *walk, const struct segment *segment)
{
	const struct records *from = &segment->records;
	size_t code_size = segment->code_count * sizeof(*from->code);
	size_t size =
		sizeof(struct piece) + code_size + segment->record_count + segment->extra_size;
	struct piece *piece = xmalloc(size);
	uint16_t *codes = (uint16_t *)(piece + 1);
	uint8_t *marks = mempcpy(codes, from->code, code_size);
	uint8_t *extras = mempcpy(marks, from->mark, segment->record_count);

	*piece = (struct piece){
		.copied_size = size,
		.records = { marks,
			     extras,
			     codes,
			     codes + segment->code_count,
			     { extras, mempcpy(extras, from->extras.at, segment->extra_size),
			       false },
			     from->time },
	};
	walk->copied_size += size;
	return piece;
}

static void queue_segment(struct trace_walk *walk, struct shared_block *shared,
			  const struct segment *segment)
{
	struct player *player = player_for(walk, segment->task);
	struct piece *piece;

	if (walk->streamed_task && walk->streamed_task != segment->task) {
		piece = copy_segment(walk, segment);
	} else {
		piece = xmalloc(sizeof(*piece));
		*piece = (struct piece){ .block = shared, .records = segment->records };
		shared->users++;
	}
	piece->tid = segment->tid;
	piece->index = walk->next_block;
	piece->restart = walk->restart;
	player_enqueue(walk, player, piece);
	walk_wake(walk, player);
}

/* After the range, all that matters is whether a task's next record is a wait that began in it. */
static bool wants_segment(struct trace_walk *walk, uint32_t task)
{
	if (walk->next_block < walk->blocks_in_range || walk->is_resuming || walk->options.task)
		return feed_wants_task(walk, task);
	return map_get(&walk->players, task);
}

static bool is_past_what_matters(const struct trace_walk *walk)
{
	if (walk->next_block >= walk->end_block)
		return true;
	if (walk->next_block < walk->blocks_in_range || walk->is_resuming)
		return false;
	if (!(walk->store->flags & CHUNK_HAS_WAITS))
		return true;
	return walk->options.task ? walk->has_passed_range : !walk->players.count;
}

static void find_horizons(struct trace_walk *walk, const struct block *block)
{
	uint64_t horizon = store_horizon(walk->store, walk->next_block + 1);

	vector_reserve(&walk->horizons, block->segments.count);
	for (size_t i = block->segments.count; i--;)
		walk->horizons.items[i] = horizon =
			MIN(horizon, block->segments.items[i].records.time);
}

static void leave_block(struct trace_walk *walk)
{
	vector_free(&walk->feeding->block.segments);
	release_block(walk, walk->feeding);
	walk->feeding = NULL;
}

/* One at a time, so that of a million short tasks only a few have a player at once. */
static void queue_next_segment(struct trace_walk *walk)
{
	const struct block *block = &walk->feeding->block;

	if (walk->next_segment < block->segments.count) {
		const struct segment *segment = &block->segments.items[walk->next_segment++];

		if (feed_wants_task(walk, segment->task))
			queue_segment(walk, walk->feeding, segment);
	}
	if (walk->next_segment < block->segments.count) {
		walk->horizon = walk->is_resuming ? 0 : walk->horizons.items[walk->next_segment];
		return;
	}
	leave_block(walk);
	move_to(walk, walk->next_block + 1);
}

/* Keeps only the segments that are wanted, and reads no records if there are none. */
static bool enter_block(struct trace_walk *walk)
{
	struct shared_block *shared = xcalloc(1, sizeof(*shared));
	struct block *block = &shared->block;
	bool is_wanted = false;
	size_t kept = 0;

	shared->number = walk->store->blocks.items[walk->next_block].header.block;
	shared->users = 1;
	walk->held_blocks++;
	walk->blocks_read++;
	walk->feeding = shared;
	walk->next_segment = 0;
	if (!block_read_segments(block, &walk->reader, &walk->lens->source->tasks,
				 walk->next_block))
		return false;
	vector_for_each(segment, &block->segments) {
		if (!wants_segment(walk, segment->task))
			segment->task = 0;
		is_wanted |= segment->task;
	}
	if (is_wanted && !block_read_records(block, &walk->reader))
		return false;
	vector_for_each(segment, &block->segments)
		if (segment->task)
			block->segments.items[kept++] = *segment;
	block->segments.count = kept;
	find_horizons(walk, block);
	return true;
}

static void cut_all(struct trace_walk *walk, struct cut cut)
{
	player_list players = list_players(walk);

	vector_for_each(player, &players) {
		struct piece *piece = xmalloc(sizeof(*piece));

		*piece = (struct piece){ .kind = PIECE_CUT, .cut = cut };
		player_enqueue(walk, *player, piece);
		walk_wake(walk, *player);
	}
	vector_free(&players);
}

/* The blocks from next_block are of no use until a section starts, at `index` or later. */
static void bridge_gap(struct trace_walk *walk, size_t index)
{
	const struct store *store = walk->store;
	struct cut cut = store_cut_before(store, walk->next_block);
	uint32_t seen = walk->restart.seen_block;

	if (!walk->is_resuming)
		seen = store->blocks.items[walk->next_block - 1].header.block;
	cut_all(walk, cut);
	move_to(walk, next_section(store, index));
	walk->is_resuming = true;
	if (walk->next_block < store->blocks.count)
		walk->restart =
			(struct restart){ store->blocks.items[walk->next_block].header.block, seen,
					  MIN(cut.time, walk->horizon), true };
}

/* Leaves the later half of the pass's tasks to another pass. */
static void shrink_batch(struct trace_walk *walk)
{
	walk->last_task = walk->first_task + (walk->last_task - walk->first_task) / 2;
	remove_players_after(walk, walk->last_task);
}

/* If the walk is stopping early, any call still open ends after its range. */
static void finish(struct trace_walk *walk)
{
	size_t index = walk->next_block < walk->end_block
			       ? walk->store->blocks.count
			       : MIN(walk->next_block, walk->store->blocks.count);

	walk->is_fed = true;
	walk->horizon = UINT64_MAX;
	cut_all(walk, store_cut_before(walk->store, index));
}

static void take_next_block(struct trace_walk *walk)
{
	size_t index = walk->next_block;
	const struct stored_block *block = &walk->store->blocks.items[index];
	bool is_checkpoint = block->header.kind == CHUNK_CHECKPOINT;

	if (walk->options.order == WALK_BY_TIME)
		trace_report_progress(walk->trace, index, walk->end_block);
	if (block->follows_gap && block->header.block != walk->restart.first_block) {
		bridge_gap(walk, index);
		return;
	}
	walk->is_resuming &= is_checkpoint;
	if (is_checkpoint && !walk->is_resuming) {
		move_to(walk, index + 1);
	} else if (!enter_block(walk)) {
		leave_block(walk);
		bridge_gap(walk, index + 1);
	}
}

void feed_more(struct trace_walk *walk)
{
	if (walk->feeding)
		queue_next_segment(walk);
	else if (is_past_what_matters(walk))
		finish(walk);
	else
		take_next_block(walk);
	while (walk->copied_size > MAX_COPIED_SIZE && walk->last_task > walk->first_task)
		shrink_batch(walk);
}
