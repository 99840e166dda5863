/* One block in memory: its segments, and a way through the records of each. */
#pragma once

#include "utils/trace/layout/fields.h"
#include "utils/trace/read/tasks.h"

/* What is left of a segment. A fault in it sets extras.overrun and ends it. */
struct records {
	const uint8_t *mark, *marks_end;
	const uint16_t *code, *codes_end;
	struct byte_reader extras;
	uint64_t time; /* of the last record taken */
};

struct segment {
	uint32_t task, tid;
	uint32_t record_count, code_count, extra_size;
	struct records records; /* until block_read_records(), only the time */
};

/* All zeros is an empty one, and one may be filled again. */
struct block {
	struct buffer directory, marks, codes, extras;
	VECTOR(struct segment) segments;
};

/* Each is false, with the damage noted, if the block is not intact. A task id may be 0. */
bool block_read_segments(struct block *block, struct stream_reader *reader,
			 const struct task_table *tasks, size_t index);
bool block_read_records(struct block *block, struct stream_reader *reader);
void block_free(struct block *block);

static inline bool records_remain(const struct records *records)
{
	return records->mark != records->marks_end;
}

static inline void records_reject(struct records *records)
{
	records->mark = records->marks_end;
	records->extras.overrun = true;
}

/* Stands for a record that is not well formed; nothing follows it. */
#define CODE_FAULT 0x10000

/* Returns the next record's code. From FIRST_PAYLOAD_CODE up it sets `payload`. */
HOT uint32_t records_take(struct records *records, struct bytes *payload)
{
	uint8_t mark = *records->mark++;
	uint64_t delay = mark >> DELAY_SHIFT;

	if (unlikely(delay == LONG_DELAY))
		delay = take_varint(&records->extras);
	records->time += delay;
	if (!(mark & HAS_CODE))
		return CODE_RETURN;
	if (likely(records->code != records->codes_end)) {
		uint32_t code = *records->code++;

		if (likely(code < FIRST_PAYLOAD_CODE))
			return code;
		*payload = take_counted(&records->extras);
		if (likely(!records->extras.overrun))
			return code;
	}
	records_reject(records);
	return CODE_FAULT;
}

struct entry_record {
	uint64_t start;
	uint32_t function, tid;
	uint32_t block; /* the number of the one it was entered in, if it is resumed */
	enum call_origin origin;
	struct bytes args;
};

static inline bool is_entry_code(uint32_t code)
{
	return code - 1 < CODE_ENTER || code == CODE_RESUME;
}

/* False if there is no such function. */
HOT bool decode_entry(uint32_t code, struct bytes payload, uint32_t functions,
		      struct entry_record *entry)
{
	uint64_t function = code;

	if (code >= FIRST_PAYLOAD_CODE) {
		struct byte_reader from = byte_reader_over(payload);

		function = take_varint(&from);

		uint64_t origin = take_varint(&from);

		entry->origin = origin <= ORIGIN_UNDER_WAY ? origin : ORIGIN_UNDER_WAY;
		if (code == CODE_RESUME) {
			entry->start -= take_varint(&from);
			entry->block = take_varint(&from);
			entry->tid = take_varint(&from);
		}
		entry->args = take_rest(&from);
	}
	entry->function = function;
	return function - 1 < functions;
}

struct exit_record {
	uint64_t time;
	enum call_exit how;
	struct bytes results;
};

static inline enum call_exit known_exit(uint64_t how)
{
	return how <= EXIT_LOST ? how : EXIT_LOST;
}

static inline struct exit_record decode_exit(uint64_t time, struct bytes payload)
{
	struct byte_reader from = byte_reader_over(payload);
	enum call_exit how = known_exit(take_varint(&from));

	return (struct exit_record){ time, how, take_rest(&from) };
}

/* False if the code is not that of an event that this version knows. */
bool decode_event(uint32_t code, struct bytes payload, const struct task_table *tasks,
		  struct task_event *event);
