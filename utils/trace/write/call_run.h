/*
 * The writer's quick way in. A run is ordinary entries and returns of one task, already encoded as
 * a block has them. To encode one needs nothing of the writer, so any thread can do it.
 */
#pragma once

#include "utils/trace/filter/call_filter.h"
#include "utils/trace/layout/layout.h"
#include "utils/trace/layout/varint.h"
#include "utils/trace/write/writer.h"

/* The most that a record takes in the extras, beside its values. */
#define RUN_RECORD_BYTES 18
#define MAX_RUN_RECORDS 4096

/* Where the next record goes. */
struct run_cursor {
	uint8_t *mark, *extra;
	uint16_t *code;
	uint64_t time; /* of the last record, or at first of the first; none may be earlier */
};

/* An entry or a return whose other half lies outside the run. */
struct loose_end {
	uint64_t time;
	struct bytes values;
	uint32_t function; /* of an entry */
};

struct call_run {
	struct run_cursor start, end;
	const struct loose_end *returns, *entries; /* each in order of time */
	size_t return_count, entry_count, event_count;
	/* If set, the writer may keep the bytes instead of copying them now, and counts that here.
	 */
	unsigned *borrowers;
};

/* Whether a run can enter it. It must have been stored before, by task_enter(). */
bool runs_take_function(const struct trace_writer *writer, uint32_t function);

/* False if there is a filter that must see every call. */
bool writer_takes_runs(const struct trace_writer *writer);

/* False if the task can take none now. Otherwise sets how many of its calls a run may end. */
bool task_takes_runs(const struct task_writer *task, size_t *most_returns);

/* A run must not start before this. */
uint64_t task_writer_time(const struct task_writer *task);
void task_add_run(struct task_writer *task, const struct call_run *run);

/* For a task with a filter that must see each call. It overwrites the steps. */
#define MAX_STEPS_AT_ONCE 512
bool task_has_filter(const struct task_writer *task);
void task_filter_steps(struct task_writer *task, struct call_step *steps, size_t count);

HOT void run_mark(struct run_cursor *cursor, uint64_t time, unsigned has_code)
{
	uint64_t delay = time - cursor->time;

	if (unlikely(delay >= LONG_DELAY)) {
		cursor->extra = put_varint(cursor->extra, delay);
		delay = LONG_DELAY;
	}
	*cursor->mark++ = (delay << DELAY_SHIFT) + has_code;
	cursor->time = time;
}

/* Both leave the values, if any, just before cursor->extra. */
HOT void run_enter(struct run_cursor *cursor, uint64_t time, uint16_t function, struct bytes values)
{
	run_mark(cursor, time, HAS_CODE);
	*cursor->code++ = values.size ? CODE_ENTER : function;
	if (!values.size)
		return;

	uint8_t *at = put_varint(cursor->extra, varint_size(function) + 1 + values.size);

	at = put_varint(at, function);
	*at++ = ORIGIN_ENTERED;
	cursor->extra = put_bytes(at, values);
}

HOT void run_return(struct run_cursor *cursor, uint64_t time, struct bytes values)
{
	run_mark(cursor, time, values.size ? HAS_CODE : 0);
	if (!values.size)
		return;

	uint8_t *at = put_varint(cursor->extra, 1 + values.size);

	*cursor->code++ = CODE_EXIT;
	*at++ = EXIT_RETURN;
	cursor->extra = put_bytes(at, values);
}

static inline void run_allocation(struct run_cursor *cursor, struct allocations allocated)
{
	uint8_t *end =
		put_varint(put_varint(cursor->extra + 1, allocated.bytes), allocated.objects);

	*cursor->mark++ = HAS_CODE;
	*cursor->code++ = CODE_EVENT + EVENT_ALLOCATION;
	*cursor->extra = (uint8_t)(end - cursor->extra - 1);
	cursor->extra = end;
}

static inline struct bytes run_last_values(const struct run_cursor *cursor, size_t size)
{
	return (struct bytes){ cursor->extra - size, size };
}
