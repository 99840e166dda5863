/* Collects records in the order they come, and packs them as a block grouped by task. */
#include "utils/trace/write/block.h"

static void columns_init(struct columns *columns)
{
	columns->codes = xmalloc(MAX_BLOCK_RECORDS * sizeof(*columns->codes));
	columns->delays = xmalloc(MAX_BLOCK_RECORDS);
	buffer_room(&columns->extras, 1);
}

static void columns_free(struct columns *columns)
{
	free(columns->codes);
	free(columns->delays);
	buffer_free(&columns->extras);
}

void draft_init(struct block_draft *draft)
{
	columns_init(&draft->columns);
	columns_init(&draft->grouped);
	draft_clear(draft);
}

void draft_free(struct block_draft *draft)
{
	columns_free(&draft->columns);
	columns_free(&draft->grouped);
	buffer_free(&draft->closings);
	buffer_free(&draft->directory);
	vector_free(&draft->segments);
	vector_free(&draft->runs);
}

static void start_run(struct block_draft *draft)
{
	vector_push(&draft->runs,
		    (struct run){ draft->columns.count, draft->columns.extras.size, 0 });
}

uint32_t draft_add_segment(struct block_draft *draft, struct draft_segment segment)
{
	segment.first_run = segment.last_run = draft->runs.count;
	start_run(draft);
	vector_push(&draft->segments, segment);
	draft->header.low = MIN(draft->header.low, segment.time);
	return draft->segments.count;
}

void draft_continue_segment(struct block_draft *draft, uint32_t segment)
{
	uint32_t *last_run = &draft->segments.items[segment - 1].last_run;

	draft->runs.items[*last_run].next = draft->runs.count;
	*last_run = draft->runs.count;
	start_run(draft);
}

static void copy_run(struct columns *to, const struct columns *from, const struct run *run)
{
	uint32_t count = run[1].record - run->record;

	memcpy(to->codes + to->count, from->codes + run->record, count * sizeof(*to->codes));
	memcpy(to->delays + to->count, from->delays + run->record, count);
	to->count += count;
	buffer_add(&to->extras, from->extras.bytes + run->extra, run[1].extra - run->extra);
}

/* Lists the segments. If any has several runs, it also brings their records together. */
static const struct columns *group_by_task(struct block_draft *draft)
{
	bool is_grouped = draft->runs.count == draft->segments.count;
	struct draft_segment last = { .time = draft->header.low };

	start_run(draft);
	vector_for_each(segment, &draft->segments) {
		uint32_t index = segment->first_run, records = 0, extras = 0;

		do {
			const struct run *run = &draft->runs.items[index];

			records += run[1].record - run->record;
			extras += run[1].extra - run->extra;
			if (!is_grouped)
				copy_run(&draft->grouped, &draft->columns, run);
			index = run->next;
		} while (index);
		buffer_add_varint(&draft->directory, zigzag((uint64_t)segment->task - last.task));
		buffer_add_varint(&draft->directory, zigzag((uint64_t)segment->tid - last.tid));
		buffer_add_varint(&draft->directory, zigzag(segment->time - last.time));
		buffer_add_varint(&draft->directory, records);
		buffer_add_varint(&draft->directory, extras);
		last = *segment;
	}
	return is_grouped ? &draft->columns : &draft->grouped;
}

struct bytes draft_pack(struct block_draft *draft, struct chunk_builder *chunk)
{
	draft->header.low = MIN(draft->header.low, draft->header.high);

	const struct columns *columns = group_by_task(draft);
	struct bytes codes = { (const uint8_t *)columns->codes,
			       columns->count * sizeof(*columns->codes) };

	chunk_begin(chunk);
	chunk_add_stream(chunk, buffer_bytes(&draft->closings), CONTENT_REPEATS);
	chunk_add_stream(chunk, buffer_bytes(&draft->directory), CONTENT_REPEATS);
	chunk_add_stream(chunk, codes, CONTENT_REPEATS);
	chunk_add_stream(chunk, (struct bytes){ columns->delays, columns->count },
			 draft->header.flags & CHUNK_UNTIMED ? CONTENT_REPEATS : CONTENT_NOISE);
	chunk_add_stream(chunk, buffer_bytes(&columns->extras), CONTENT_REPEATS);
	return chunk_end(chunk, draft->header);
}

void draft_clear(struct block_draft *draft)
{
	draft->header = (struct chunk_header){ .low = UINT64_MAX };
	draft->columns.count = draft->grouped.count = 0;
	draft->columns.extras.size = draft->grouped.extras.size = 0;
	draft->closings.size = draft->directory.size = 0;
	draft->segments.count = draft->runs.count = 0;
}
