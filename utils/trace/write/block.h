/* Collects records in the order they come, and packs them as a block grouped by task. */
#pragma once

#include "utils/trace/layout/chunk.h"

/* The records of one task in the block. */
struct draft_segment {
	struct task_writer *owner; /* NULL once it has ended */
	uint32_t task, tid;
	uint64_t time; /* that the first delay counts from */
	uint32_t first_run, last_run;
};

/* Records of one task that came in a row. It ends where the next run starts. */
struct run {
	uint32_t record, code, extra;
	uint32_t next; /* of the same segment, or 0 */
};

struct columns {
	uint8_t *marks;
	uint16_t *codes;
	uint32_t count, code_count;
	struct buffer extras;
};

/* Records that have their place in the columns, but are copied there only when those are packed. */
struct borrowed_records {
	const uint8_t *marks, *extras;
	const uint16_t *codes;
	struct run place, size;
	unsigned *borrowers;
};

struct block_draft {
	struct chunk_header header;
	struct columns columns, grouped;
	struct buffer closings, directory;
	VECTOR(struct draft_segment) segments;
	VECTOR(struct run) runs;
	VECTOR(struct borrowed_records) borrowed;
};

void draft_init(struct block_draft *draft);
void draft_free(struct block_draft *draft);

#define DRAFT_BYTES (1U << 20)

static inline bool draft_is_full(const struct block_draft *draft)
{
	return draft->columns.count == MAX_BLOCK_RECORDS ||
	       draft->columns.extras.size >= DRAFT_BYTES;
}

/* Both make the next records belong to that segment. Segments count from 1. */
uint32_t draft_add_segment(struct block_draft *draft, struct draft_segment segment);
void draft_continue_segment(struct block_draft *draft, uint32_t segment);

static inline void draft_add_record(struct block_draft *draft, uint16_t code, uint64_t delay)
{
	struct columns *columns = &draft->columns;

	columns->marks[columns->count++] =
		MIN(delay, LONG_DELAY) << DELAY_SHIFT | (code ? HAS_CODE : 0);
	columns->codes[columns->code_count] = code;
	columns->code_count += code != CODE_RETURN;
	if (delay >= LONG_DELAY)
		buffer_add_varint(&columns->extras, delay);
}

/* The payload of the last record: some fields, then values. */
static inline void draft_add_payload(struct block_draft *draft, const uint8_t *fields,
				     const uint8_t *fields_end, struct bytes values)
{
	struct buffer *extras = &draft->columns.extras;
	size_t size = fields_end - fields + values.size;
	uint8_t *at = put_varint(buffer_room(extras, MAX_VARINT_SIZE + size), size);

	/* Most are a byte or two, for which a call of memcpy would cost more than all the rest. */
	if (fields_end - fields == 1 || fields_end - fields == 2) {
		at[0] = fields[0];
		at[fields_end - fields - 1] = fields_end[-1];
	} else {
		memcpy(at, fields, fields_end - fields);
	}
	extras->size = put_bytes(at + (fields_end - fields), values) - extras->bytes;
}

/* Sets their place. Without borrowers to count, it copies them at once. */
void draft_add_records(struct block_draft *draft, struct borrowed_records records);

/* The block as a chunk. Any thread may pack it. */
struct bytes draft_pack(struct block_draft *draft, struct chunk_builder *chunk);
void draft_clear(struct block_draft *draft);
