/* Visits the finished calls of some sections. This is the hot loop of `report`. */
#include "utils/trace/read/section_reader.h"

void section_reader_init(struct section_reader *reader, const struct selection *selection,
			 const struct call_visitor *visitor, size_t worker)
{
	*reader = (struct section_reader){
		.selection = selection,
		.visitor = visitor,
		.state = visitor->states[worker],
		.time_mask = selection->store->flags & CHUNK_UNTIMED ? 0 : UINT64_MAX,
		.costs = *selection->costs,
		.root.scope = selection->top_down->root,
		.open_calls = xcalloc(selection->store->functions + 1, sizeof(uint32_t)),
	};
}

static void count_open_calls(struct section_reader *reader, int change)
{
	const struct stack *stack = &reader->counted->stack;

	for (uint32_t level = 1; level <= stack->depth; level++)
		if (stack->frames[level - 1].shown_level == level)
			reader->open_calls[namesake(reader->visitor,
						    stack->frames[level - 1].function)] += change;
}

static void switch_to(struct section_reader *reader, struct section_task *task)
{
	if (reader->counted == task)
		return;
	if (reader->counted)
		count_open_calls(reader, -1);
	reader->counted = task;
	if (task)
		count_open_calls(reader, 1);
}

static void task_free(struct section_reader *reader, struct section_task *task)
{
	if (!task)
		return;
	stack_clear(&task->stack, &reader->root);
	free(task->stack.frames);
	free(task);
}

void section_reader_reset(struct section_reader *reader)
{
	switch_to(reader, NULL);
	map_for_each(entry, &reader->tasks)
		task_free(reader, entry->pointer);
	map_free(&reader->tasks);
	vector_for_each(call, &reader->border) {
		if (call->frame.owns_args)
			free((void *)call->frame.args);
		free((void *)call->exit.results.data);
	}
	reader->border.count = 0;
}

void section_reader_free(struct section_reader *reader)
{
	section_reader_reset(reader);
	task_free(reader, reader->spare);
	free(reader->open_calls);
	vector_free(&reader->border);
	stream_reader_free(&reader->streams);
	block_free(&reader->block);
}

HOT void enter(struct section_reader *reader, struct stack *stack, const struct entry_record *entry,
	       bool is_kept)
{
	const struct selection *selection = reader->selection;
	struct frame *frame = stack_prepare(stack, entry);

	if (likely(is_kept && scope_enter(selection->top_down, &frame->scope,
					  &selection->rules[entry->function]) == ADMITTED)) {
		stack_show_prepared(stack, frame);
		frame->is_outermost =
			!reader->open_calls[namesake(reader->visitor, entry->function)]++;
		if (reader->visitor->place)
			frame->place = reader->visitor->place(reader->state, frame->place,
							      entry->function);
	}
	stack_push(stack, frame);
}

HOT void finish(struct section_reader *reader, uint32_t task, const struct frame *frame,
		const struct exit_record *exit, uint32_t parent, struct sums *caller)
{
	struct call call;

	call.task = task;
	call.is_outermost = frame->is_outermost;
	frame_describe(frame, parent, exit, &call);
	if (call.end - call.start < scope_time_limit(reader->selection->top_down, frame->scope)) {
		sums_add(caller, &frame->sums);
		caller->keeps_excess = true;
		return;
	}
	sums_settle(&frame->sums, call.end - call.start, &reader->costs, caller, &call);
	reader->visitor->call(reader->state, &call);
}

void section_reader_finish_call(struct section_reader *reader, const struct border_call *call,
				struct sums *caller)
{
	finish(reader, call->task, &call->frame, &call->exit, call->parent, caller);
}

static void set_aside(struct section_reader *reader, struct border_call call)
{
	struct bytes *results = &call.exit.results;

	results->data = results->size ? xmemdup(results->data, results->size) : NULL;
	vector_push(&reader->border, call);
}

HOT void leave(struct section_reader *reader, uint32_t id, struct section_task *task,
	       struct exit_record exit)
{
	struct stack *stack = &task->stack;
	uint32_t level = stack->depth;

	if (unlikely(!level))
		return;

	struct frame *frame = stack_pop(stack, &reader->root);
	struct frame *caller = stack_shown(stack, &reader->root);
	bool is_shown = frame->shown_level == level;

	reader->open_calls[namesake(reader->visitor, frame->function)] -= is_shown;
	charge_probes(frame, is_shown, caller, &reader->costs.by_function[frame->function]);
	if (unlikely(level <= task->inherited)) {
		task->inherited--;
		set_aside(reader, (struct border_call){ *frame, exit, id, level, caller->function,
							caller->shown_level });
		return;
	}
	if (likely(is_shown))
		finish(reader, id, frame, &exit, caller->function, &caller->sums);
	if (unlikely(frame->owns_args))
		free((void *)frame->args);
}

static void read_event(struct section_reader *reader, uint32_t task, const struct task_event *event)
{
	const struct call_visitor *visitor = reader->visitor;
	const struct costs *costs = reader->selection->costs;
	struct frame *shown = stack_shown(&reader->counted->stack, &reader->root);
	bool is_dropped = filter_drops_event(reader->selection->filter, event);

	frame_add_event(shown, event, is_dropped, costs, ALL_TIME);
	if (event->kind == EVENT_SAMPLE && visitor->sample)
		visitor->sample(reader->state, task, shown->function, &event->sample);
	if (is_dropped || event->kind == EVENT_COST || event->kind == EVENT_SAMPLE ||
	    event->kind == EVENT_ALLOCATION || (is_cause(event) && !visitor->wants_causes))
		return;
	if (event->kind == EVENT_WAIT && shown != &reader->root && visitor->wait_in_call &&
	    !is_taken_out(costs, event))
		visitor->wait_in_call(reader->state, &event->wait, idle_within(event, ALL_TIME));
	if (visitor->event)
		visitor->event(reader->state, task, event);
}

/* A segment, as far as it has been read. */
struct segment_state {
	struct records records;
	struct decoding with;
	struct verdicts *verdicts;
	struct section_task *task;
	uint32_t id;
};

HOT void use_record(struct section_reader *reader, struct segment_state *at, uint32_t code,
		    struct bytes payload)
{
	struct stack *stack = &at->task->stack;
	struct entry_record entry = { 0 };
	struct exit_record exit;
	struct task_event event;
	enum decoded kind =
		records_decode(&at->records, code, payload, at->with, &entry, &exit, &event);

	if (kind == DECODED_EXIT) {
		exit.time &= reader->time_mask;
		leave(reader, at->id, at->task, exit);
	} else if (likely(kind == DECODED_ENTRY)) {
		bool is_kept = likely(!at->verdicts) ||
			       verdict_at(at->verdicts, at->id,
					  verdict_position(at->verdicts, at->id, stack->depth,
							   &at->records, &entry, at->with.restart));

		entry.start &= reader->time_mask;
		enter(reader, stack, &entry, is_kept);
		if (entry.is_resumed && !at->with.restart->is_here)
			at->task->inherited = stack->depth;
	} else if (kind != DECODED_NOTHING && event.kind == EVENT_THREAD) {
		at->with.tid = event.tid;
	} else if (kind != DECODED_NOTHING) {
		event.time &= reader->time_mask;
		read_event(reader, at->id, &event);
	}
}

static bool read_records(struct section_reader *reader, const struct segment *segment,
			 const struct restart *restart)
{
	const struct selection *selection = reader->selection;
	struct segment_state at = { segment->records,
				    { selection->tasks, restart, selection->store->functions,
				      segment->tid },
				    selection->verdicts,
				    reader->counted,
				    segment->task };

	while (records_remain(&at.records)) {
		struct bytes payload = { 0 };
		uint32_t code = records_take(&at.records, &payload);

		if (likely(code < FIRST_PAYLOAD_CODE))
			use_record(reader, &at, code, (struct bytes){ 0 });
		else
			use_record(reader, &at, code, payload);
	}
	return !at.records.extras.overrun;
}

/* Only a task that is left with open calls is remembered. */
static bool read_segment(struct section_reader *reader, const struct segment *segment,
			 const struct restart *restart)
{
	struct section_task *known = map_get_pointer(&reader->tasks, segment->task), *task = known;

	if (!known) {
		task = reader->spare ? reader->spare : xcalloc(1, sizeof(*task));
		task->stack.top = &reader->root;
		reader->spare = NULL;
	}
	switch_to(reader, task);

	bool is_intact = read_records(reader, segment, restart);

	stack_keep_args(&task->stack);
	if (task->stack.depth) {
		map_put_pointer(&reader->tasks, segment->task, task);
		return is_intact;
	}
	if (known)
		map_remove(&reader->tasks, segment->task);
	task_free(reader, reader->spare);
	reader->spare = task;
	return is_intact;
}

void section_reader_block(struct section_reader *reader, size_t index,
			  const struct restart *restart)
{
	struct stream_reader *streams = &reader->streams;

	if (!block_read_segments(&reader->block, streams, reader->selection->tasks, index) ||
	    !block_read_records(&reader->block, streams))
		return;
	vector_for_each(segment, &reader->block.segments)
		if (segment->task && !read_segment(reader, segment, restart))
			store_note_chunk(streams->store, streams->chunk);
}

void section_reader_cut(struct section_reader *reader, struct cut cut)
{
	struct exit_record exit = { .time = cut.time & reader->time_mask, .how = cut.how };

	map_for_each(entry, &reader->tasks) {
		struct section_task *task = entry->pointer;

		switch_to(reader, task);
		while (task->stack.depth)
			leave(reader, entry->key, task, exit);
	}
}
