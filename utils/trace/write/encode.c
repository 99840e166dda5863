/* Turns a task's calls and events into records, and keeps its open calls. */
#include "utils/trace/write/state.h"

#define STEPS_AT_ONCE 4096

/* Returns the time that the next record gets. */
static inline uint64_t prepare_record(struct task_writer *task, uint64_t time)
{
	struct trace_writer *writer = task->writer;
	bool turns = writer->current != task || draft_is_full(&writer->draft);

	/* Without a clock, a tick at each change of task keeps the order between tasks. */
	time = writer->untimed ? writer->latest += turns : MAX(time, task->time);
	if (turns)
		section_turn_to(task, time);
	return time;
}

HOT void add_record(struct task_writer *task, uint16_t code, uint64_t time)
{
	struct block_draft *draft = &task->writer->draft;

	time = prepare_record(task, time);
	draft_add_record(draft, code, time - task->time);
	draft->header.high = MAX(draft->header.high, time);
	task->time = time;
}

static struct bytes storable(struct trace_writer *writer, struct bytes values)
{
	if (likely(values.size <= MAX_PAYLOAD_SIZE))
		return values;
	trace_add_caveat(writer, "some calls had over 8 MiB of values, which are left out");
	return (struct bytes){ 0 };
}

static void add_detail(struct task_writer *task, enum call_origin origin, struct bytes values)
{
	if (!task->details)
		task->details = xcalloc(1, sizeof(*task->details));
	vector_push(&task->details->list, (struct call_detail){ task->depth, values.size, origin });
	buffer_add(&task->details->values, values.data, values.size);
	task->writer->open_values += values.size;
}

void encode_entry(struct task_writer *task, uint64_t time, uint32_t function,
		  enum call_origin origin, struct bytes values)
{
	struct trace_writer *writer = task->writer;
	bool has_detail = origin != ORIGIN_ENTERED || values.size;

	values = storable(writer, values);
	if (has_detail || function >= FIRST_PAYLOAD_CODE) {
		uint8_t fields[2 * MAX_VARINT_SIZE];

		add_record(task, CODE_ENTER, time);
		draft_add_payload(&writer->draft, fields,
				  put_varint(put_varint(fields, function), origin), values);
	} else {
		add_record(task, function, time);
	}
	if (has_detail)
		add_detail(task, origin, values);
	if (task->depth + 1 == task->capacity) {
		task->capacity += task->capacity / 2;
		task->calls = xreallocarray(task->calls, task->capacity, sizeof(*task->calls));
	}
	task->calls[task->depth++] =
		(struct open_call){ .start = task->time, .function = function, .tid = task->tid };
	task->description.calls += origin != ORIGIN_INHERITED;
	writer->draft.header.calls += origin != ORIGIN_INHERITED;
	writer->called.bytes[function] = true;
}

/* Lets a reader at the call's entry learn its end without decoding all that lies between. */
static void add_closing(struct task_writer *task, enum call_exit how, struct bytes values)
{
	struct block_draft *draft = &task->writer->draft;
	const struct open_call *call = &task->calls[task->depth];
	const uint64_t fields[] = { call->block, task->id,   task->depth, task->time - call->start,
				    how,	 values.size };

	for (size_t i = 0; i < COUNT_OF(fields); i++)
		buffer_add_varint(&draft->closings, fields[i]);
	buffer_add(&draft->closings, values.data, values.size);
	if (!draft->header.oldest || call->block < draft->header.oldest)
		draft->header.oldest = call->block;
	task->settled = task->depth;
	task->writer->open_calls--;
}

void encode_exit(struct task_writer *task, uint64_t time, enum call_exit how, struct bytes values)
{
	const struct call_detail *detail = task_last_detail(task);
	struct trace_writer *writer = task->writer;

	if (!task->depth)
		return;
	values = storable(writer, values);
	if (how != EXIT_RETURN || values.size) {
		uint8_t field = how;

		add_record(task, CODE_EXIT, time);
		draft_add_payload(&writer->draft, &field, &field + 1, values);
	} else {
		add_record(task, CODE_RETURN, time);
	}
	if (--task->depth < task->settled)
		add_closing(task, how, values);
	if (detail && detail->depth == task->depth) {
		writer->open_values -= detail->size;
		task->details->values.size -= detail->size;
		task->details->list.count--;
	}
}

void encode_event(struct task_writer *task, const struct task_event *event, bool hidden)
{
	struct block_draft *draft = &task->writer->draft;
	uint8_t fields[MAX_EVENT_SIZE];

	add_record(task, (hidden ? CODE_HIDDEN_EVENT : CODE_EVENT) + event->kind, event->time);
	draft_add_payload(draft, fields, event_put(fields, event), (struct bytes){ 0 });
	if (event->kind == EVENT_THREAD)
		task->tid = event->tid;
	else if (event->kind == EVENT_WAIT)
		draft->header.flags |= CHUNK_HAS_WAITS;
}

/* Takes the records up to `mark` and `code` into the block, and returns how many they are. */
static size_t count_plain_steps(struct task_writer *task, const uint8_t *mark, const uint16_t *code)
{
	struct block_draft *draft = &task->writer->draft;
	struct columns *columns = &draft->columns;
	const uint16_t *first_code = columns->codes + columns->code_count;
	size_t records = mark - columns->marks - columns->count, entries = code - first_code;
	uint8_t *called = task->writer->called.bytes;

	while (code > first_code)
		called[*--code] = true;
	task->description.calls += entries;
	draft->header.calls += entries;
	draft->header.high = MAX(draft->header.high, task->time);
	columns->count += records;
	columns->code_count += entries;
	return records;
}

/*
 * The recorder's hot loop. It does not branch on whether a step is an entry or a return, which
 * no processor predicts, and stops at the first step that needs more than a plain record.
 */
HOT size_t encode_plain_steps(struct task_writer *task, const struct call_step *steps, size_t count,
			      bool timed)
{
	struct columns *columns = &task->writer->draft.columns;
	const struct call_detail *detail = task_last_detail(task);
	const uint32_t floor = MAX(task->settled, detail ? detail->depth + 1 : 0);
	char *const lowest = (char *)(task->calls + floor);
	const size_t room = (task->capacity - floor) * sizeof(*task->calls);
	size_t offset = (task->depth - floor) * sizeof(*task->calls);
	uint8_t *mark = columns->marks + columns->count;
	uint16_t *code = columns->codes + columns->code_count;
	const uint64_t tid = (uint64_t)task->tid << 32;
	uint64_t time = task->time;

	count = MIN(MIN(count, STEPS_AT_ONCE), MAX_BLOCK_RECORDS - columns->count);

	const uint8_t *end = mark + count;
	uint8_t *extra = buffer_room(&columns->extras, count * MAX_VARINT_SIZE);

	for (; mark < end; steps++) {
		size_t function = steps->function, enters = function != 0;
		size_t next = offset + (2 * enters - 1) * sizeof(*task->calls);
		uint64_t delay = timed ? steps->time - time : 0;

		if (unlikely(next >= room || function >= FIRST_PAYLOAD_CODE))
			break;
		if (unlikely(delay >= LONG_DELAY)) {
			if (steps->time < time)
				break;
			extra = put_varint(extra, delay);
			delay = LONG_DELAY;
		}
		time = timed ? steps->time : time;
		/* A return writes these too, where they do no harm. */
		((struct open_call *)(lowest + offset))->start = time;
		((struct open_call *)(lowest + offset))->function_and_tid = function | tid;
		*code = function;
		code += enters;
		*mark++ = (delay << DELAY_SHIFT) + enters;
		offset = next;
	}
	task->depth = floor + offset / sizeof(*task->calls);
	task->time = time;
	columns->extras.size = extra - columns->extras.bytes;
	return count_plain_steps(task, mark, code);
}

void encode_steps(struct task_writer *task, const struct call_step *steps, size_t count)
{
	for (const struct call_step *end = steps + count; steps < end;) {
		/* The general path makes room, starts the run and takes what the loop will not. */
		if (steps->function)
			encode_entry(task, steps->time, steps->function, ORIGIN_ENTERED,
				     (struct bytes){ 0 });
		else
			encode_exit(task, steps->time, EXIT_RETURN, (struct bytes){ 0 });
		if (++steps == end || task->writer->current != task)
			continue;
		steps += task->writer->untimed ? encode_plain_steps(task, steps, end - steps, false)
					       : encode_plain_steps(task, steps, end - steps, true);
	}
}
