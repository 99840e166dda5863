/*
 * The writer's quick way in: ordinary entries and returns of one task, stored by code that is
 * inlined in the caller's loop. Until a burst ends, no other record may be given to its writer.
 */
#pragma once

#include "utils/trace/filter/call_filter.h"
#include "utils/trace/layout/layout.h"
#include "utils/trace/layout/varint.h"
#include "utils/trace/write/open_call.h"
#include "utils/trace/write/writer.h"

/* The most that a record takes in the extras, beside its values. */
#define BURST_RECORD_BYTES 16

struct burst {
	uint8_t *mark, *extra;
	uint16_t *code;
	struct open_call *above; /* the innermost call */
	uint64_t time;		 /* of the last record; later ones must not be earlier */
	uint64_t tid;		 /* as in open_call.function_and_tid */
};

struct burst_limits {
	size_t records;
	size_t deeper, higher; /* how far the depth may move from where it starts */
};

/* A filter must see each call, so such a task takes steps instead. It overwrites them. */
bool task_has_filter(const struct task_writer *task);
void task_filter_steps(struct task_writer *task, struct call_step *steps, size_t count);

/*
 * `bytes` is the most that the records will take, at BURST_RECORD_BYTES each and their values.
 * False if the next record needs task_enter() or task_exit().
 */
bool burst_begin(struct task_writer *task, size_t bytes, struct burst *burst,
		 struct burst_limits *limits);
void burst_end(struct task_writer *task, const struct burst *burst);

/* It must also have been entered before, by task_enter(). */
static inline bool burst_takes_function(uint32_t function)
{
	return function - 1 < FIRST_PAYLOAD_CODE - 1;
}

HOT void burst_mark(struct burst *burst, uint64_t time, unsigned has_code)
{
	uint64_t delay = time - burst->time;

	if (unlikely(delay >= LONG_DELAY)) {
		burst->extra = put_varint(burst->extra, delay);
		delay = LONG_DELAY;
	}
	*burst->mark++ = (delay << DELAY_SHIFT) + has_code;
	burst->time = time;
}

HOT void burst_enter(struct burst *burst, uint64_t time, uint32_t function, struct bytes values)
{
	struct open_call *call = burst->above++;

	burst_mark(burst, time, HAS_CODE);
	call->start = time;
	call->function_and_tid = function | burst->tid;
	call->values_size = values.size;
	*burst->code++ = values.size ? CODE_ENTER : function;
	if (!values.size)
		return;

	uint8_t *at = put_varint(burst->extra, varint_size(function) + 1 + values.size);

	at = put_varint(at, function);
	*at++ = ORIGIN_ENTERED;
	call->values_address = (uint32_t)(uintptr_t)at;
	burst->extra = put_bytes(at, values);
}

HOT void burst_return(struct burst *burst, uint64_t time, struct bytes values)
{
	burst->above--;
	burst_mark(burst, time, values.size ? HAS_CODE : 0);
	if (!values.size)
		return;

	uint8_t *at = put_varint(burst->extra, 1 + values.size);

	*burst->code++ = CODE_EXIT;
	*at++ = EXIT_RETURN;
	burst->extra = put_bytes(at, values);
}
