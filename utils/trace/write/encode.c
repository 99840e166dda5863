/* Turns a task's calls and events into records, and keeps its open calls. */
#include "utils/trace/write/state.h"

/* A block that borrowed shorter runs could tie up much more memory than it takes. */
#define FEWEST_BORROWED 256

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

HOT void open_call(struct task_writer *task, uint64_t start, uint32_t function)
{
	if (task->depth + 1 == task->capacity) {
		task->capacity += task->capacity / 2;
		task->calls = xreallocarray(task->calls, task->capacity, sizeof(*task->calls));
	}
	task->calls[task->depth++] =
		(struct open_call){ .start = start, .function = function, .tid = task->tid };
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
	open_call(task, task->time, function);
	task->description.calls += origin != ORIGIN_INHERITED;
	writer->draft.header.calls += origin != ORIGIN_INHERITED;
	writer->called.bytes[function] = true;
}

/* Lets a reader at the call's entry learn its end without decoding all that lies between. */
static void add_closing(struct task_writer *task, uint64_t time, enum call_exit how,
			struct bytes values)
{
	struct block_draft *draft = &task->writer->draft;
	const struct open_call *call = &task->calls[task->depth];
	const uint64_t fields[] = { call->block,	task->id, task->depth,
				    time - call->start, how,	  values.size };

	for (size_t i = 0; i < COUNT_OF(fields); i++)
		buffer_add_varint(&draft->closings, fields[i]);
	buffer_add(&draft->closings, values.data, values.size);
	if (!draft->header.oldest || call->block < draft->header.oldest)
		draft->header.oldest = call->block;
	task->settled = task->depth;
	task->writer->open_calls--;
}

HOT void close_call(struct task_writer *task, uint64_t time, enum call_exit how,
		    struct bytes values)
{
	const struct call_detail *detail = task_last_detail(task);

	if (--task->depth < task->settled)
		add_closing(task, time, how, values);
	if (detail && detail->depth == task->depth) {
		task->writer->open_values -= detail->size;
		task->details->values.size -= detail->size;
		task->details->list.count--;
	}
}

void encode_exit(struct task_writer *task, uint64_t time, enum call_exit how, struct bytes values)
{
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
	close_call(task, task->time, how, values);
}

/* Only the delay of a run's first record depends on what came before. */
static void add_columns(struct block_draft *draft, const struct call_run *run, uint64_t delay)
{
	struct run size = { (uint32_t)(run->end.mark - run->start.mark),
			    (uint32_t)(run->end.code - run->start.code),
			    (uint32_t)(run->end.extra - run->start.extra), 0 };

	*run->start.mark |= MIN(delay, LONG_DELAY) << DELAY_SHIFT;
	if (delay >= LONG_DELAY)
		buffer_add_varint(&draft->columns.extras, delay);
	draft_add_records(draft,
			  (struct borrowed_records){ .marks = run->start.mark,
						     .extras = run->start.extra,
						     .codes = run->start.code,
						     .size = size,
						     .borrowers = size.record >= FEWEST_BORROWED
									  ? run->borrowers
									  : NULL });
}

void encode_run(struct task_writer *task, const struct call_run *run)
{
	struct block_draft *draft = &task->writer->draft;
	size_t count = (size_t)(run->end.mark - run->start.mark);
	uint32_t entries =
		(uint32_t)((count - run->event_count + run->entry_count - run->return_count) / 2);

	if (draft->columns.count + count > MAX_BLOCK_RECORDS)
		section_store_block(task->writer);

	/* Without a clock, the writer's own time stands for the run's. */
	uint64_t shift = prepare_record(task, run->start.time) - run->start.time;

	add_columns(draft, run, run->start.time + shift - task->time);
	for (const struct loose_end *end = run->returns; end < run->returns + run->return_count;
	     end++)
		close_call(task, end->time + shift, EXIT_RETURN, end->values);
	for (const struct loose_end *end = run->entries; end < run->entries + run->entry_count;
	     end++) {
		if (end->values.size)
			add_detail(task, ORIGIN_ENTERED, end->values);
		open_call(task, end->time + shift, end->function);
	}
	task->time = run->end.time + shift;
	task->description.calls += entries;
	draft->header.calls += entries;
	draft->header.high = MAX(draft->header.high, task->time);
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

void encode_hidden_calls(struct task_writer *task, uint64_t time, uint64_t count)
{
	if (count && !task->writer->untimed)
		encode_event(task, &(struct task_event){ EVENT_COST, time, .cost.calls = count },
			     false);
}
