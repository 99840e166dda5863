/* The waits that were under way where a trace breaks off. */
#include "utils/trace/read/standing.h"

#include "utils/trace/read/block.h"

void standing_find_last_segments(struct task_table *tasks)
{
	const struct store *store = tasks->store;
	struct stream_reader reader = { 0 };
	struct block block = { 0 };
	struct map seen = { 0 };

	for (size_t index = store->blocks.count; index--;) {
		uint64_t end_position = (uint64_t)index << 32;

		if (store->blocks.items[index].header.kind == CHUNK_CALLS) {
			if (!block_read_segments(&block, &reader, tasks, index))
				break;
			vector_for_each(segment, &block.segments) {
				end_position += segment->record_count;
				if (!map_get(&seen, segment->task))
					map_put(&tasks->last_segments, end_position, true);
				map_put(&seen, segment->task, true);
			}
		}
		/* An earlier wait may have ended in what is missing. */
		if (store->blocks.items[index].follows_gap)
			break;
	}
	map_free(&seen);
	block_free(&block);
	stream_reader_free(&reader);
}

bool standing_becomes_wait(const struct task_table *tasks, uint64_t end_position,
			   struct task_event *event)
{
	const struct store *store = tasks->store;

	if (!map_get(&tasks->last_segments, end_position))
		return false;

	uint64_t end = MAX(store_cut_before(store, store->blocks.count).time, event->time);

	if (!(store->flags & CHUNK_UNTIMED))
		event->wait.blocked += end - event->time;
	event->kind = EVENT_WAIT;
	event->time = end;
	event->wait.unfinished = true;
	return true;
}
