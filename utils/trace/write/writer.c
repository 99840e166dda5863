/* The life of a writer and of its tasks, and the way of each call: through the filter or not. */
#include "utils/trace/filter/rules.h"
#include "utils/trace/write/state.h"

#define FIRST_STACK_CAPACITY 5

static void store_held_entry(void *task, uint64_t time, uint32_t function, enum call_origin origin,
			     struct bytes values)
{
	encode_entry(task, time, function, origin, values);
}

static void store_event(void *task, const struct task_event *event, bool hidden, uint64_t label)
{
	(void)label;
	encode_event(task, event, hidden);
}

static void store_caveat(void *task, const char *sentence)
{
	trace_add_caveat(((struct task_writer *)task)->writer, sentence);
}

static struct trace_writer *create(const struct trace_writer_options *options, struct sink sink)
{
	struct trace_writer *writer = xcalloc(1, sizeof(*writer));

	writer->sink = sink;
	writer->sink.flags = options->untimed ? CHUNK_UNTIMED : 0;
	writer->ring.capacity = options->ring_size;
	writer->packer.workers = options->workers;
	writer->untimed = options->untimed;
	if (options->filter &&
	    (options->may_be_switched || filter_changes_recording(options->filter)))
		writer->filter = call_filter_create(
			options->filter,
			(struct filter_output){ store_held_entry, store_event, store_caveat });
	draft_init(&writer->draft);
	describe_init(writer);
	return writer;
}

struct trace_writer *trace_writer_create(const struct trace_writer_options *options,
					 struct error *error)
{
	struct sink sink;

	if (options->untimed && options->filter && !filter_suits_untimed(options->filter, error))
		return NULL;
	if (!sink_open(&sink, options->directory, options->max_size, error))
		return NULL;
	return create(options, sink);
}

struct trace_writer *trace_writer_create_in_memory(struct memory_trace *memory)
{
	return create(&(struct trace_writer_options){ 0 },
		      (struct sink){ .memory = memory, .max_size = UINT64_MAX });
}

static void writer_free(struct trace_writer *writer)
{
	packer_free(&writer->packer);
	describe_free(writer);
	draft_free(&writer->draft);
	call_filter_free(writer->filter);
	chunk_builder_free(&writer->chunk);
	ring_free(&writer->ring);
	free(writer);
}

static void store_now(struct trace_writer *writer, struct bytes chunk)
{
	if (writer->ring.capacity)
		ring_add(&writer->ring, chunk);
	else
		sink_add(&writer->sink, chunk);
}

static void store_packed(struct trace_writer *writer, bool waits)
{
	for (struct bytes chunk; (chunk = packer_take(&writer->packer, waits)).size;)
		store_now(writer, chunk);
}

void writer_store(struct trace_writer *writer, struct bytes chunk)
{
	if (packer_is_empty(&writer->packer))
		store_now(writer, chunk);
	else
		packer_add_chunk(&writer->packer, chunk);
}

void writer_store_draft(struct trace_writer *writer)
{
	if (writer->sink.stop_cause)
		writer->sink.lost_calls += writer->draft.header.calls;
	else if (workers_employed(writer->packer.workers) > 1)
		packer_add_block(&writer->packer, &writer->draft);
	else
		writer_store(writer, draft_pack(&writer->draft, &writer->chunk));
	draft_clear(&writer->draft);
	store_packed(writer, false);
}

void trace_writer_flush(struct trace_writer *writer)
{
	section_store_block(writer);
	describe_store_catalogue(writer);
	store_packed(writer, true);
}

static uint64_t end_time(const struct trace_writer *writer, uint64_t time)
{
	return writer->untimed ? writer->latest : MAX(time, writer->latest);
}

static void end_all_tasks(struct trace_writer *writer, uint64_t time)
{
	for (struct task_writer *task = writer->first_task, *next; task; task = next) {
		next = task->next;
		task_end(task, time, false);
	}
}

bool trace_writer_finish(struct trace_writer *writer, uint64_t time, struct error *error)
{
	end_all_tasks(writer, time);
	trace_writer_flush(writer);
	ring_save(&writer->ring, &writer->sink);

	bool good = sink_close(&writer->sink, end_time(writer, time), error);

	writer_free(writer);
	return good;
}

void trace_writer_discard(struct trace_writer *writer)
{
	end_all_tasks(writer, 0);
	directory_discard(&writer->sink.directory);
	writer_free(writer);
}

bool trace_writer_snapshot(struct trace_writer *writer, const char *directory, uint64_t time,
			   struct error *error)
{
	struct sink snapshot;

	if (!writer->ring.capacity)
		return fail(error, "only a recording with --ring can save a snapshot");
	if (!sink_open(&snapshot, directory, writer->sink.max_size, error))
		return false;
	snapshot.flags = writer->sink.flags;
	if (writer->filter)
		for (struct task_writer *task = writer->first_task; task; task = task->next)
			call_filter_catch_up(task->filtered, time);
	trace_writer_flush(writer);
	ring_save(&writer->ring, &snapshot);
	describe_live_tasks(writer, &snapshot);
	return sink_close(&snapshot, end_time(writer, time), error);
}

struct task_writer *trace_begin_task(struct trace_writer *writer, const struct task_info *info)
{
	struct task_writer *task = xmalloc(sizeof(*task));

	*task = (struct task_writer){
		.writer = writer,
		.previous = writer->last_task,
		.calls = xmalloc(FIRST_STACK_CAPACITY * sizeof(*task->calls)),
		.capacity = FIRST_STACK_CAPACITY,
		.id = ++writer->task_count,
		.tid = info->tid,
		.description.info = *info,
	};
	*(task->previous ? &task->previous->next : &writer->first_task) = task;
	writer->last_task = task;
	if (!writer->first_undescribed)
		writer->first_undescribed = task;
	writer->live_tasks++;
	if (writer->filter)
		task->filtered = call_filter_begin_task(
			writer->filter, task->id, info->is_from_timer ? 0 : info->parent, task);
	return task;
}

bool task_is_inside(const struct task_writer *task)
{
	return task->filtered && call_filter_is_inside(task->filtered);
}

void task_follow(struct task_writer *task)
{
	if (task->filtered)
		call_filter_follow(task->filtered);
}

uint32_t task_writer_id(const struct task_writer *task)
{
	return task->id;
}

static void task_free(struct task_writer *task)
{
	struct trace_writer *writer = task->writer;

	*(task->previous ? &task->previous->next : &writer->first_task) = task->next;
	*(task->next ? &task->next->previous : &writer->last_task) = task->previous;
	if (writer->first_undescribed == task)
		writer->first_undescribed = task->next;
	if (writer->current == task)
		writer->current = NULL;
	if (task->segment)
		writer->draft.segments.items[task->segment - 1].owner = NULL;
	writer->live_tasks--;
	if (task->details) {
		vector_free(&task->details->list);
		buffer_free(&task->details->values);
		free(task->details);
	}
	free(task->calls);
	free(task);
}

void task_end(struct task_writer *task, uint64_t time, bool finished)
{
	enum call_exit how = finished ? EXIT_UNWOUND : EXIT_OPEN;

	while (task->filtered && call_filter_open_calls(task->filtered))
		task_exit(task, time, how, (struct bytes){ 0 });
	if (task->filtered)
		call_filter_end_task(task->filtered);
	while (task->depth)
		encode_exit(task, time, how, (struct bytes){ 0 });
	task->description.ended = true;
	task->description.finished = finished;
	task->description.end = MAX(time, task->time);
	describe_task(task->writer, task);
	task_free(task);
}

void task_enter(struct task_writer *task, uint64_t time, uint32_t function, enum call_origin origin,
		struct bytes values)
{
	if (!task->filtered || call_filter_enter(task->filtered, time, function, origin, values))
		encode_entry(task, time, function, origin, values);
}

void task_exit(struct task_writer *task, uint64_t time, enum call_exit how, struct bytes values)
{
	uint64_t hidden_calls = 0;

	if (task->filtered && !call_filter_exit(task->filtered, time, &hidden_calls))
		return;
	encode_hidden_calls(task, time, hidden_calls);
	encode_exit(task, time, how, values);
}

void task_write_event(struct task_writer *task, const struct task_event *event)
{
	if (task->filtered)
		call_filter_event(task->filtered, event, false, 0);
	else
		encode_event(task, event, false);
}

void trace_writer_switch(struct trace_writer *writer, uint64_t time, bool on)
{
	call_filter_switch(writer->filter, time, on);
}

void trace_writer_test_selection(struct trace_writer *writer, selection_test *test, void *context)
{
	call_filter_test_selection(writer->filter, test, context);
}
