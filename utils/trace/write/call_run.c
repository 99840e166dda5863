/* Gives runs of calls to a task, and makes runs of the steps that pass its filter. */
#include "utils/trace/write/state.h"

bool runs_take_function(const struct trace_writer *writer, uint32_t function)
{
	return function - 1 < FIRST_PAYLOAD_CODE - 1 && writer->called.bytes[function];
}

bool writer_takes_runs(const struct trace_writer *writer)
{
	return !writer->filter || call_filter_only_selects(writer->filter);
}

bool task_takes_runs(const struct task_writer *task, size_t *most_returns)
{
	*most_returns = task->depth;
	return !task->filtered || call_filter_passes_all(task->filtered, most_returns);
}

uint64_t task_writer_time(const struct task_writer *task)
{
	return task->writer->untimed ? 0 : task->time;
}

void task_add_run(struct task_writer *task, const struct call_run *run)
{
	uint64_t none = 0;

	for (size_t i = 0; task->filtered && i < run->return_count; i++)
		call_filter_exit(task->filtered, run->returns[i].time, &none);
	for (size_t i = 0; task->filtered && i < run->entry_count; i++)
		call_filter_enter(task->filtered, run->entries[i].time, run->entries[i].function,
				  ORIGIN_ENTERED, run->entries[i].values);
	encode_run(task, run);
}

bool task_has_filter(const struct task_writer *task)
{
	return task->filtered;
}

/* Returns how many of them it stored. */
static size_t store_as_run(struct task_writer *task, const struct call_step *steps, size_t count)
{
	uint8_t marks[MAX_STEPS_AT_ONCE], extras[MAX_STEPS_AT_ONCE * MAX_VARINT_SIZE];
	uint16_t codes[MAX_STEPS_AT_ONCE];
	struct loose_end returns[MAX_STEPS_AT_ONCE], entries[MAX_STEPS_AT_ONCE];
	const struct trace_writer *writer = task->writer;
	struct call_run run = { .start = { marks, extras, codes, MAX(steps->time, task->time) },
				.returns = returns,
				.entries = entries };
	struct run_cursor cursor = run.start;
	size_t stored = 0;

	for (; stored < count; stored++) {
		uint32_t function = steps[stored].function;
		uint64_t time =
			writer->untimed ? cursor.time : MAX(steps[stored].time, cursor.time);

		if (function ? !runs_take_function(writer, function)
			     : steps[stored].hidden_calls ||
				       (!run.entry_count && run.return_count == task->depth))
			break;
		if (function) {
			entries[run.entry_count++] = (struct loose_end){ time, { 0 }, function };
			run_enter(&cursor, time, (uint16_t)function, (struct bytes){ 0 });
			continue;
		}
		if (run.entry_count)
			run.entry_count--;
		else
			returns[run.return_count++] = (struct loose_end){ .time = time };
		run_return(&cursor, time, (struct bytes){ 0 });
	}
	run.end = cursor;
	if (stored)
		encode_run(task, &run);
	return stored;
}

static void encode_steps(struct task_writer *task, const struct call_step *steps, size_t count)
{
	for (const struct call_step *end = steps + count; steps < end;) {
		/* The general path takes what a run will not. */
		if (steps->function) {
			encode_entry(task, steps->time, steps->function, ORIGIN_ENTERED,
				     (struct bytes){ 0 });
		} else {
			encode_hidden_calls(task, steps->time, steps->hidden_calls);
			encode_exit(task, steps->time, EXIT_RETURN, (struct bytes){ 0 });
		}
		if (++steps < end)
			steps += store_as_run(task, steps, (size_t)(end - steps));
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
