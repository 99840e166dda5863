/* Lends a task's draft and stack to a burst, and accounts afterwards for what it stored. */
#include "utils/trace/write/burst.h"

#include "utils/trace/write/state.h"

bool task_has_filter(const struct task_writer *task)
{
	return task->filtered;
}

bool burst_begin(struct task_writer *task, size_t bytes, struct burst *burst,
		 struct burst_limits *limits)
{
	struct block_draft *draft = &task->writer->draft;
	struct columns *columns = &draft->columns;
	const struct call_detail *detail = task_last_detail(task);

	if (task->writer->current != task || draft_is_full(draft))
		return false;
	*limits = (struct burst_limits){
		.records = MAX_BLOCK_RECORDS - columns->count,
		.deeper = task->capacity - 1 - task->depth,
		.higher = task->depth - MAX(task->settled, detail ? detail->depth + 1 : 0),
	};
	*burst = (struct burst){ .mark = columns->marks + columns->count,
				 .extra = buffer_room(&columns->extras, bytes),
				 .code = columns->codes + columns->code_count,
				 .above = task->calls + task->depth,
				 .time = task->time,
				 .tid = (uint64_t)task->tid << 32 };
	return true;
}

/* Only the calls that outlive the burst need a copy of their arguments. */
static void keep_arguments(struct task_writer *task, uint32_t entries)
{
	const struct call_detail *detail = task_last_detail(task);
	const uint8_t *extras = task->writer->draft.columns.extras.bytes;
	uint32_t lowest = MAX(task->depth - MIN(entries, task->depth), task->settled);

	for (uint32_t depth = MAX(lowest, detail ? detail->depth + 1 : 0); depth < task->depth;
	     depth++) {
		const struct open_call *call = &task->calls[depth];
		uint32_t offset = call->values_address - (uint32_t)(uintptr_t)extras;

		if (call->values_size)
			encode_detail(task, depth, ORIGIN_ENTERED,
				      (struct bytes){ extras + offset, call->values_size });
	}
}

void burst_end(struct task_writer *task, const struct burst *burst)
{
	struct block_draft *draft = &task->writer->draft;
	struct columns *columns = &draft->columns;
	uint32_t records = burst->mark - columns->marks - columns->count;
	uint32_t depth = burst->above - task->calls;
	uint32_t entries = (records + depth - task->depth) / 2;

	columns->count += records;
	columns->code_count = burst->code - columns->codes;
	columns->extras.size = burst->extra - columns->extras.bytes;
	draft->header.calls += entries;
	draft->header.high = MAX(draft->header.high, burst->time);
	task->description.calls += entries;
	task->depth = depth;
	task->time = burst->time;
	keep_arguments(task, entries);
}

/* Returns how many of them it stored. */
static size_t store_burst(struct task_writer *task, const struct call_step *steps, size_t count)
{
	const uint8_t *called = task->writer->called.bytes;
	const bool untimed = task->writer->untimed;
	struct burst begun;
	struct burst_limits limits;
	size_t stored = 0;

	if (!burst_begin(task, count * BURST_RECORD_BYTES, &begun, &limits))
		return 0;

	struct burst burst = begun; /* a copy that can stay in registers */
	const struct open_call *lowest = burst.above - limits.higher;
	const struct open_call *highest = burst.above + limits.deeper;

	for (count = MIN(count, limits.records); stored < count; stored++) {
		uint32_t function = steps[stored].function;
		uint64_t time = untimed ? burst.time : MAX(steps[stored].time, burst.time);

		if (!function && !steps[stored].hidden_calls && burst.above > lowest)
			burst_return(&burst, time, (struct bytes){ 0 });
		else if (burst_takes_function(function) && called[function] &&
			 burst.above < highest)
			burst_enter(&burst, time, function, (struct bytes){ 0 });
		else
			break;
	}
	begun = burst;
	burst_end(task, &begun);
	return stored;
}

static void encode_steps(struct task_writer *task, const struct call_step *steps, size_t count)
{
	for (const struct call_step *end = steps + count; steps < end;) {
		/* The general path makes room, starts the run and takes what a burst will not. */
		if (steps->function) {
			encode_entry(task, steps->time, steps->function, ORIGIN_ENTERED,
				     (struct bytes){ 0 });
		} else {
			encode_hidden_calls(task, steps->time, steps->hidden_calls);
			encode_exit(task, steps->time, EXIT_RETURN, (struct bytes){ 0 });
		}
		if (++steps < end)
			steps += store_burst(task, steps, (size_t)(end - steps));
	}
}

void task_filter_steps(struct task_writer *task, struct call_step *steps, size_t count)
{
	for (size_t taken = 0, passed; taken < count;) {
		struct call_step *first = steps + taken;

		taken += call_filter_steps(task->filtered, first, count - taken, &passed);
		encode_steps(task, first, passed);
	}
}
