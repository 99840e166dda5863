/* One block in memory: its segments, and a way through the records of each. */
#include "utils/trace/read/block.h"

static bool list_segments(struct block *block, const struct task_table *tasks, uint64_t time)
{
	struct byte_reader from = byte_reader_over(buffer_bytes(&block->directory));
	uint64_t task = 0, tid = 0, records = 0;

	while (bytes_left(&from)) {
		struct segment segment = { 0 };

		task += unzigzag(take_varint(&from));
		tid += unzigzag(take_varint(&from));
		time += unzigzag(take_varint(&from));
		segment.task = tasks_id(tasks, task);
		segment.tid = tid;
		segment.records.time = time;
		segment.record_count = take_varint(&from);
		segment.code_count = take_varint(&from);
		segment.extra_size = take_varint(&from);
		records += segment.record_count;
		if (from.overrun || !segment.record_count || records > MAX_BLOCK_RECORDS)
			return false;
		vector_push(&block->segments, segment);
	}
	return true;
}

bool block_read_segments(struct block *block, struct stream_reader *reader,
			 const struct task_table *tasks, size_t index)
{
	const struct chunk_header *header = &tasks->store->blocks.items[index].header;

	block->index = index;
	block->segments.count = 0;
	stream_reader_start(reader, tasks->store, header);
	if (!stream_skip(reader) || !stream_read(reader, &block->directory))
		return false;
	if (list_segments(block, tasks, header->low))
		return true;
	store_note_chunk(tasks->store, header);
	return false;
}

/* In place, from the back. */
static void widen_marks(struct buffer *marks)
{
	const uint64_t spread = 0x0101010101010101, own_bit = 0x8040201008040201;
	size_t count = MIN(marks->size, MAX_BLOCK_RECORDS / 8);

	buffer_room(marks, count * 8);
	marks->size = count * 8;
	while (count--) {
		uint64_t word =
			((marks->bytes[count] * spread & own_bit) + 0x7f * spread) >> 7 & spread;

		memcpy(marks->bytes + count * 8, &word, sizeof(word));
	}
}

bool block_read_records(struct block *block, struct stream_reader *reader)
{
	if (!stream_read(reader, &block->marks) || !stream_read(reader, &block->codes) ||
	    !stream_read(reader, &block->extras))
		return false;
	if (reader->chunk->flags & CHUNK_BIT_MARKS)
		widen_marks(&block->marks);

	struct byte_reader marks = byte_reader_over(buffer_bytes(&block->marks));
	struct byte_reader codes = byte_reader_over(buffer_bytes(&block->codes));
	struct byte_reader extras = byte_reader_over(buffer_bytes(&block->extras));

	vector_for_each(segment, &block->segments) {
		struct records *records = &segment->records;

		records->mark = take_bytes(&marks, segment->record_count).data;
		records->marks_end = marks.at;
		records->end_position =
			(uint64_t)block->index << 32 | (marks.at - block->marks.bytes);
		records->code =
			(const void *)take_bytes(&codes, segment->code_count * sizeof(uint16_t))
				.data;
		records->extras = byte_reader_over(take_bytes(&extras, segment->extra_size));
		if (marks.overrun || codes.overrun || extras.overrun) {
			store_note_chunk(reader->store, reader->chunk);
			return false;
		}
		records->codes_end = records->code + segment->code_count;
	}
	return true;
}

void block_free(struct block *block)
{
	buffer_free(&block->directory);
	buffer_free(&block->marks);
	buffer_free(&block->codes);
	buffer_free(&block->extras);
	vector_free(&block->segments);
}

bool decode_event(uint32_t code, struct bytes payload, const struct task_table *tasks,
		  struct task_event *event)
{
	bool timed = !(tasks->store->flags & CHUNK_UNTIMED);

	if (!event_take(code - (code >= CODE_HIDDEN_EVENT ? CODE_HIDDEN_EVENT : CODE_EVENT),
			payload, event))
		return false;
	if (event->kind == EVENT_CREATE) {
		event->child = tasks_id(tasks, event->child);
	} else if (event->kind == EVENT_TRANSFER) {
		event->transfer.asker = tasks_id(tasks, event->transfer.asker);
	} else if (event->kind == EVENT_ASSIST) {
		event->assist_time = timed ? MIN(event->assist_time, event->time) : 0;
	} else if (event->kind == EVENT_PAUSE) {
		event->pause.duration = timed ? MIN(event->pause.duration, event->time) : 0;
	} else if (event->kind == EVENT_WAIT || event->kind == EVENT_STANDING) {
		struct wait_info *wait = &event->wait;

		wait->waker = tasks_id(tasks, wait->waker);
		wait->holder = tasks_id(tasks, wait->holder);
		wait->runnable = timed ? MIN(wait->runnable, event->time) : 0;
		wait->blocked = timed ? MIN(wait->blocked, event->time - wait->runnable) : 0;
	}
	return true;
}
