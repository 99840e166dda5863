/* Collects records in the order they come, and packs them as a block grouped by task. */
#include "utils/trace/write/block.h"

static void columns_init(struct columns *columns)
{
	columns->codes = xmalloc(MAX_BLOCK_RECORDS * sizeof(*columns->codes));
	columns->marks = xmalloc(MAX_BLOCK_RECORDS);
	buffer_room(&columns->extras, 1);
}

static void columns_free(struct columns *columns)
{
	free(columns->codes);
	free(columns->marks);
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
	vector_free(&draft->borrowed);
}

static void start_run(struct block_draft *draft)
{
	vector_push(&draft->runs, (struct run){ draft->columns.count, draft->columns.code_count,
						draft->columns.extras.size, 0 });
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

static void copy_borrowed(struct columns *to, const struct borrowed_records *from)
{
	memcpy(to->marks + from->place.record, from->marks, from->size.record);
	memcpy(to->codes + from->place.code, from->codes, from->size.code * sizeof(*to->codes));
	memcpy(to->extras.bytes + from->place.extra, from->extras, from->size.extra);
}

void draft_add_records(struct block_draft *draft, struct borrowed_records records)
{
	struct columns *columns = &draft->columns;

	records.place =
		(struct run){ columns->count, columns->code_count, columns->extras.size, 0 };
	buffer_room(&columns->extras, records.size.extra);
	columns->count += records.size.record;
	columns->code_count += records.size.code;
	columns->extras.size += records.size.extra;
	if (!records.borrowers) {
		copy_borrowed(columns, &records);
		return;
	}
	++*records.borrowers;
	vector_push(&draft->borrowed, records);
}

static void copy_run(struct columns *to, const struct columns *from, const struct run *run)
{
	uint32_t count = run[1].record - run->record, codes = run[1].code - run->code;

	memcpy(to->marks + to->count, from->marks + run->record, count);
	memcpy(to->codes + to->code_count, from->codes + run->code, codes * sizeof(*to->codes));
	to->count += count;
	to->code_count += codes;
	buffer_add(&to->extras, from->extras.bytes + run->extra, run[1].extra - run->extra);
}

/* Lists the segments. If any has several runs, it also brings their records together. */
static const struct columns *group_by_task(struct block_draft *draft)
{
	bool is_grouped = draft->runs.count == draft->segments.count;
	struct draft_segment last = { .time = draft->header.low };

	start_run(draft);
	vector_for_each(segment, &draft->segments) {
		uint32_t index = segment->first_run, records = 0, codes = 0, extras = 0;

		do {
			const struct run *run = &draft->runs.items[index];

			records += run[1].record - run->record;
			codes += run[1].code - run->code;
			extras += run[1].extra - run->extra;
			if (!is_grouped)
				copy_run(&draft->grouped, &draft->columns, run);
			index = run->next;
		} while (index);
		buffer_add_varint(&draft->directory, zigzag((uint64_t)segment->task - last.task));
		buffer_add_varint(&draft->directory, zigzag((uint64_t)segment->tid - last.tid));
		buffer_add_varint(&draft->directory, zigzag(segment->time - last.time));
		buffer_add_varint(&draft->directory, records);
		buffer_add_varint(&draft->directory, codes);
		buffer_add_varint(&draft->directory, extras);
		last = *segment;
	}
	return is_grouped ? &draft->columns : &draft->grouped;
}

/* Without delays, eight marks fit in a byte: far quicker than to have them compressed. */
static struct bytes pack_marks(struct chunk_header *header, uint8_t *marks, size_t count)
{
	const uint64_t code_bits = 0x0101010101010101, gather = 0x0102040810204080;
	size_t words = ALIGN_UP(count, 8) / 8;
	uint64_t word;

	memset(marks + count, 0, words * 8 - count);
	for (size_t i = 0; i < words; i++) {
		memcpy(&word, marks + i * 8, 8);
		if (word & ~code_bits)
			return (struct bytes){ marks, count };
	}
	for (size_t i = 0; i < words; i++) {
		memcpy(&word, marks + i * 8, 8);
		marks[i] = word * gather >> 56;
	}
	header->flags |= CHUNK_BIT_MARKS;
	return (struct bytes){ marks, words };
}

struct bytes draft_pack(struct block_draft *draft, struct chunk_builder *chunk)
{
	draft->header.low = MIN(draft->header.low, draft->header.high);
	vector_for_each(records, &draft->borrowed)
		copy_borrowed(&draft->columns, records);

	const struct columns *columns = group_by_task(draft);
	struct bytes codes = { (const uint8_t *)columns->codes,
			       columns->code_count * sizeof(*columns->codes) };
	struct bytes marks = pack_marks(&draft->header, columns->marks, columns->count);

	chunk_begin(chunk);
	chunk_add_stream(chunk, buffer_bytes(&draft->closings), CONTENT_REPEATS);
	chunk_add_stream(chunk, buffer_bytes(&draft->directory), CONTENT_REPEATS);
	chunk_add_stream(chunk, marks, CONTENT_NOISE);
	chunk_add_stream(chunk, codes, CONTENT_REPEATS);
	chunk_add_stream(chunk, buffer_bytes(&columns->extras), CONTENT_REPEATS);
	return chunk_end(chunk, draft->header);
}

void draft_clear(struct block_draft *draft)
{
	while (draft->borrowed.count)
		--*draft->borrowed.items[--draft->borrowed.count].borrowers;
	draft->header = (struct chunk_header){ .low = UINT64_MAX };
	draft->columns.count = draft->grouped.count = 0;
	draft->columns.code_count = draft->grouped.code_count = 0;
	draft->columns.extras.size = draft->grouped.extras.size = 0;
	draft->closings.size = draft->directory.size = 0;
	draft->segments.count = draft->runs.count = 0;
}
