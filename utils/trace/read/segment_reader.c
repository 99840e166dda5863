/* Reads the blocks that a walk needs, in order, and hands out their segments. */
#include "utils/trace/read/segment_reader.h"

struct shared_block {
	struct block block;
	uint32_t number, users;
};

bool segment_reader_wants(const struct segment_reader *reader, uint32_t task)
{
	const struct map *chosen = reader->selection->chosen_tasks;

	return task >= reader->first_task && task <= reader->last_task &&
	       (!chosen || reader->options->task || map_get(chosen, task));
}

static bool wants_closings_of(void *reader, uint32_t task)
{
	return segment_reader_wants(reader, task);
}

struct block_span {
	uint32_t first, last; /* numbers */
};

static void include_task(struct segment_reader *reader, uint32_t task, struct block_span *span)
{
	if (!segment_reader_wants(reader, task))
		return;

	const struct task_entry *entry = tasks_get(reader->selection->tasks, task);

	if (entry->last_block) {
		span->first = MIN(span->first, entry->first_block);
		span->last = MAX(span->last, entry->last_block);
	}
}

static struct block_span blocks_of_wanted_tasks(struct segment_reader *reader)
{
	struct block_span span = { UINT32_MAX, 0 };

	if (reader->streamed_task) {
		for (uint32_t task = reader->first_task; task <= reader->last_task; task++)
			include_task(reader, task, &span);
	} else if (reader->selection->chosen_tasks) {
		map_for_each(task, reader->selection->chosen_tasks)
			include_task(reader, task->key, &span);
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

static void move_to(struct segment_reader *reader, size_t index)
{
	reader->next_block = index;
	reader->horizon = store_horizon(reader->selection->store, index);
}

void segment_reader_begin_pass(struct segment_reader *reader)
{
	const struct store *store = reader->selection->store;
	struct block_span span = blocks_of_wanted_tasks(reader);
	size_t section = section_for_time(store, reader->selection->range.from);
	size_t first = store_find_block(store, span.first);

	/* Tasks have no open calls before their first block, so reading can start right there. */
	reader->is_resuming = first <= section || first == store->blocks.count ||
			      store->blocks.items[first].header.block != span.first;
	move_to(reader, reader->is_resuming ? next_section(store, MAX(first, section)) : first);
	if (reader->next_block < store->blocks.count)
		reader->restart = restart_at(store, reader->next_block);
	reader->end_block = span.last == UINT32_MAX ? store->blocks.count
						    : store_find_block(store, span.last + 1);
	for (reader->blocks_in_range = reader->end_block; reader->blocks_in_range;
	     reader->blocks_in_range--) {
		const struct chunk_header *last =
			&store->blocks.items[reader->blocks_in_range - 1].header;

		if (last->kind == CHUNK_CALLS && last->low <= reader->selection->range.to)
			break;
	}
	reader->is_done = reader->has_passed_range = false;
	reader->blocks_read = 0;
	closings_init(&reader->closings, reader->selection->tasks, wants_closings_of, reader);
}

static void release_block(struct segment_reader *reader, struct shared_block *shared)
{
	if (--shared->users)
		return;
	if (!reader->streamed_task || reader->first_task == reader->last_task)
		closings_forget(&reader->closings, shared->number);
	reader->held_blocks--;
	block_free(&shared->block);
	free(shared);
}

void segment_reader_end_pass(struct segment_reader *reader)
{
	if (reader->current)
		release_block(reader, reader->current);
	closings_free(&reader->closings);
}

void segment_free(struct segment_reader *reader, struct queued_segment *segment)
{
	if (segment->block)
		release_block(reader, segment->block);
	reader->copied_size -= segment->copied_size;
	free(segment);
}

static struct queued_segment *copy_segment(struct segment_reader *reader,
					   const struct segment *segment)
{
	const struct records *from = &segment->records;
	size_t code_size = segment->code_count * sizeof(*from->code);
	size_t size = sizeof(struct queued_segment) + code_size + segment->record_count +
		      segment->extra_size;
	struct queued_segment *queued = xmalloc(size);
	uint16_t *codes = (uint16_t *)(queued + 1);
	uint8_t *marks = mempcpy(codes, from->code, code_size);
	uint8_t *extras = mempcpy(marks, from->mark, segment->record_count);

	*queued = (struct queued_segment){
		.copied_size = size,
		.records = { marks,
			     extras,
			     codes,
			     codes + segment->code_count,
			     { extras, mempcpy(extras, from->extras.at, segment->extra_size),
			       false },
			     from->time,
			     from->end_position },
	};
	reader->copied_size += size;
	return queued;
}

static struct queued_segment *hand_out(struct segment_reader *reader, const struct segment *segment)
{
	struct queued_segment *queued;

	if (reader->streamed_task && reader->streamed_task != segment->task) {
		queued = copy_segment(reader, segment);
	} else {
		queued = xmalloc(sizeof(*queued));
		*queued = (struct queued_segment){ .block = reader->current,
						   .records = segment->records };
		reader->current->users++;
	}
	queued->task = segment->task;
	queued->tid = segment->tid;
	queued->index = reader->next_block;
	queued->restart = reader->restart;
	return queued;
}

/* After the range, all that matters is whether a task's next record is a wait that began in it. */
static bool wants_segment(struct segment_reader *reader, uint32_t task)
{
	if (reader->next_block < reader->blocks_in_range || reader->is_resuming ||
	    reader->options->task)
		return segment_reader_wants(reader, task);
	return map_get(reader->live_tasks, task);
}

static bool is_past_what_matters(const struct segment_reader *reader)
{
	if (reader->next_block >= reader->end_block)
		return true;
	if (reader->next_block < reader->blocks_in_range || reader->is_resuming)
		return false;
	if (!(reader->selection->store->flags & CHUNK_HAS_WAITS))
		return true;
	return reader->options->task ? reader->has_passed_range : !reader->live_tasks->count;
}

static void find_horizons(struct segment_reader *reader, const struct block *block)
{
	uint64_t horizon = store_horizon(reader->selection->store, reader->next_block + 1);

	vector_reserve(&reader->horizons, block->segments.count);
	for (size_t i = block->segments.count; i--;)
		reader->horizons.items[i] = horizon =
			MIN(horizon, block->segments.items[i].records.time);
}

static void leave_block(struct segment_reader *reader)
{
	vector_free(&reader->current->block.segments);
	release_block(reader, reader->current);
	reader->current = NULL;
}

/* One at a time, so that of a million short tasks only a few are being read at once. */
static struct queued_segment *next_of_block(struct segment_reader *reader)
{
	const struct block *block = &reader->current->block;
	struct queued_segment *queued = NULL;

	if (reader->next_segment < block->segments.count) {
		const struct segment *segment = &block->segments.items[reader->next_segment++];

		if (segment_reader_wants(reader, segment->task))
			queued = hand_out(reader, segment);
	}
	if (reader->next_segment < block->segments.count) {
		reader->horizon =
			reader->is_resuming ? 0 : reader->horizons.items[reader->next_segment];
		return queued;
	}
	leave_block(reader);
	move_to(reader, reader->next_block + 1);
	return queued;
}

/* Keeps only the segments that are wanted, and reads no records if there are none. */
static bool enter_block(struct segment_reader *reader)
{
	struct shared_block *shared = xcalloc(1, sizeof(*shared));
	struct block *block = &shared->block;
	bool is_wanted = false;
	size_t kept = 0;

	shared->number = reader->selection->store->blocks.items[reader->next_block].header.block;
	shared->users = 1;
	reader->held_blocks++;
	reader->blocks_read++;
	reader->current = shared;
	reader->next_segment = 0;
	if (!block_read_segments(block, &reader->streams, reader->selection->tasks,
				 reader->next_block))
		return false;
	vector_for_each(segment, &block->segments) {
		if (!wants_segment(reader, segment->task))
			segment->task = 0;
		is_wanted |= segment->task;
	}
	if (is_wanted && !block_read_records(block, &reader->streams))
		return false;
	reader->selection->store->walked_records +=
		block->marks.size + block->extras.size / sizeof(uint64_t);
	vector_for_each(segment, &block->segments)
		if (segment->task)
			block->segments.items[kept++] = *segment;
	block->segments.count = kept;
	find_horizons(reader, block);
	return true;
}

static struct queued_segment *make_cut(struct cut cut)
{
	return xmemdup(&(struct queued_segment){ .is_cut = true, .cut = cut },
		       sizeof(struct queued_segment));
}

/* The blocks from next_block are of no use until a section starts, at `index` or later. */
static struct queued_segment *bridge_gap(struct segment_reader *reader, size_t index)
{
	const struct store *store = reader->selection->store;
	struct cut cut = store_cut_before(store, reader->next_block);
	uint32_t seen = reader->restart.seen_block;

	if (!reader->is_resuming)
		seen = store->blocks.items[reader->next_block - 1].header.block;
	move_to(reader, next_section(store, index));
	reader->is_resuming = true;
	if (reader->next_block < store->blocks.count)
		reader->restart =
			(struct restart){ store->blocks.items[reader->next_block].header.block,
					  seen, MIN(cut.time, reader->horizon), true };
	return make_cut(cut);
}

/* If the walk is stopping early, any call still open ends after its range. */
static struct queued_segment *finish(struct segment_reader *reader)
{
	size_t index = reader->next_block < reader->end_block
			       ? reader->selection->store->blocks.count
			       : MIN(reader->next_block, reader->selection->store->blocks.count);

	reader->is_done = true;
	reader->horizon = UINT64_MAX;
	return make_cut(store_cut_before(reader->selection->store, index));
}

static struct queued_segment *take_next_block(struct segment_reader *reader)
{
	size_t index = reader->next_block;
	const struct stored_block *block = &reader->selection->store->blocks.items[index];
	bool is_checkpoint = block->header.kind == CHUNK_CHECKPOINT;

	if (reader->options->order != WALK_BY_TASK)
		report_progress(reader->selection, index, reader->end_block);
	if (block->follows_gap && block->header.block != reader->restart.first_block)
		return bridge_gap(reader, index);
	reader->is_resuming &= is_checkpoint;
	if (is_checkpoint && !reader->is_resuming) {
		move_to(reader, index + 1);
	} else if (!enter_block(reader)) {
		leave_block(reader);
		return bridge_gap(reader, index + 1);
	}
	return NULL;
}

struct queued_segment *segment_reader_next(struct segment_reader *reader)
{
	if (reader->current)
		return next_of_block(reader);
	return is_past_what_matters(reader) ? finish(reader) : take_next_block(reader);
}
