/* One block in memory: its segments, and a way through the records of each. */
#pragma once

#include "utils/trace/layout/fields.h"
#include "utils/trace/read/standing.h"

/* What is left of a segment. A fault in it sets extras.overrun and ends it. */
struct records {
	const uint8_t *mark, *marks_end;
	const uint16_t *code, *codes_end;
	struct byte_reader extras;
	uint64_t time;	       /* of the last record taken */
	uint64_t end_position; /* just past its last record; see records_position() */
};

struct segment {
	uint32_t task, tid;
	uint32_t record_count, code_count, extra_size;
	struct records records; /* until block_read_records(), only the time */
};

/* All zeros is an empty one, and one may be filled again. */
struct block {
	size_t index; /* in the store */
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

/* Where the last record taken lies: its block's index, and in the low half its number there. */
static inline uint64_t records_position(const struct records *records)
{
	return records->end_position - (records->marks_end - records->mark) - 1;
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
	uint64_t start, stored_start; /* they differ after a gap */
	uint32_t function, tid;
	bool is_resumed; /* by a checkpoint */
	uint32_t block;	 /* if so, the number of the one it was entered in */
	enum call_origin origin;
	struct bytes args;
};

static inline bool is_entry_code(uint32_t code)
{
	return code - 1 < CODE_ENTER || code == CODE_RESUME;
}

HOT void decode_resumption(struct byte_reader *from, const struct restart *restart,
			   struct entry_record *entry)
{
	uint64_t task_time = entry->start;

	entry->is_resumed = true;
	entry->stored_start = entry->start -= take_varint(from);
	entry->block = take_varint(from);
	entry->tid = take_varint(from);
	if (entry->block >= restart->first_block)
		return;
	entry->start = MAX(restart->is_here ? task_time : entry->start, restart->time);
	if (entry->origin != ORIGIN_INHERITED)
		entry->origin =
			entry->block <= restart->seen_block ? ORIGIN_INHERITED : ORIGIN_UNDER_WAY;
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

enum decoded {
	DECODED_NOTHING, /* a fault, or an event of a later version */
	DECODED_ENTRY,
	DECODED_EXIT,
	DECODED_EVENT,
	DECODED_HIDDEN_EVENT, /* by the recording's filter */
};

/* What a record's meaning depends on, besides its bytes. */
struct decoding {
	const struct task_table *tasks;
	const struct restart *restart;
	uint32_t functions, tid;
};

/*
 * The one decoder: fills in whichever of the three the record just taken is. Callers inline it
 * apart for codes without a payload, where nearly all of it folds away.
 */
HOT enum decoded records_decode(struct records *records, uint32_t code, struct bytes payload,
				struct decoding with, struct entry_record *entry,
				struct exit_record *exit, struct task_event *event)
{
	uint64_t time = records->time, function = code;

	if (code == CODE_RETURN || unlikely(code == CODE_EXIT)) {
		*exit = code == CODE_RETURN ? (struct exit_record){ .time = time }
					    : decode_exit(time, payload);
		return DECODED_EXIT;
	}
	if (unlikely(!is_entry_code(code))) {
		event->time = time;
		if (!decode_event(code, payload, with.tasks, event))
			return DECODED_NOTHING;
		if (event->kind == EVENT_STANDING &&
		    (records_remain(records) ||
		     !standing_becomes_wait(with.tasks, records->end_position, event)))
			return DECODED_NOTHING;
		return code < CODE_HIDDEN_EVENT ? DECODED_EVENT : DECODED_HIDDEN_EVENT;
	}
	*entry = (struct entry_record){ .start = time, .stored_start = time, .tid = with.tid };
	if (unlikely(code >= FIRST_PAYLOAD_CODE)) {
		struct byte_reader from = byte_reader_over(payload);

		function = take_varint(&from);

		uint64_t origin = take_varint(&from);

		entry->origin = MIN(origin, ORIGIN_UNDER_WAY);
		if (code == CODE_RESUME)
			decode_resumption(&from, with.restart, entry);
		entry->args = take_rest(&from);
	}
	entry->function = function;
	if (likely(function - 1 < with.functions))
		return DECODED_ENTRY;
	records_reject(records);
	return DECODED_NOTHING;
}
