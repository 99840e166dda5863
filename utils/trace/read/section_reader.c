/* Visits the finished calls of some sections. This is the hot loop of `report`. */
#include "utils/trace/read/section_reader.h"

void tally_init(struct tally *tally, const struct trace *trace, const struct lens *lens,
		const struct call_visitor *visitor, size_t worker)
{
	*tally = (struct tally){
		.lens = lens,
		.visitor = visitor,
		.state = visitor->states[worker],
		.time_mask = trace->summary.untimed ? 0 : UINT64_MAX,
		.root.scope = lens->filter->root,
		.open_calls = xcalloc(trace->summary.functions + 1, sizeof(uint32_t)),
	};
}

static void count_open_calls(struct tally *tally, int change)
{
	const struct stack *stack = &tally->counted->stack;

	for (uint32_t level = 1; level <= stack->depth; level++)
		if (stack->frames[level - 1].shown_level == level)
			tally->open_calls[namesake(tally->visitor,
						   stack->frames[level - 1].function)] += change;
}

static void switch_to(struct tally *tally, struct tallied_task *task)
{
	if (tally->counted == task)
		return;
	if (tally->counted)
		count_open_calls(tally, -1);
	tally->counted = task;
	if (task)
		count_open_calls(tally, 1);
}

static void task_free(struct tally *tally, struct tallied_task *task)
{
	if (!task)
		return;
	stack_clear(&task->stack, &tally->root);
	free(task->stack.frames);
	free(task);
}

void tally_reset(struct tally *tally)
{
	switch_to(tally, NULL);
	map_for_each(entry, &tally->tasks)
		task_free(tally, entry->pointer);
	map_free(&tally->tasks);
	vector_for_each(call, &tally->border) {
		if (call->frame.owns_args)
			free((void *)call->frame.args);
		free((void *)call->exit.results.data);
	}
	tally->border.count = 0;
}

void tally_free(struct tally *tally)
{
	tally_reset(tally);
	task_free(tally, tally->spare);
	free(tally->open_calls);
	vector_free(&tally->border);
	stream_reader_free(&tally->reader);
	block_free(&tally->block);
}

HOT void enter(struct tally *tally, struct stack *stack, const struct entry_record *entry)
{
	const struct lens *lens = tally->lens;
	struct frame *frame = stack_prepare(stack, entry);

	if (likely(scope_enter(lens->filter, &frame->scope, &lens->rules[entry->function]) ==
		   ADMITTED)) {
		stack_show_prepared(stack, frame);
		frame->is_outermost =
			!tally->open_calls[namesake(tally->visitor, entry->function)]++;
		if (tally->visitor->place)
			frame->place =
				tally->visitor->place(tally->state, frame->place, entry->function);
	}
	stack_push(stack, frame);
}

HOT void finish(struct tally *tally, uint32_t task, const struct frame *frame,
		const struct exit_record *exit, uint32_t parent, struct sums *caller)
{
	struct call call;

	call.task = task;
	call.is_outermost = frame->is_outermost;
	frame_describe(frame, parent, exit, &call);
	if (call.end - call.start < scope_time_limit(tally->lens->filter, frame->scope)) {
		sums_add(caller, &frame->sums);
		return;
	}
	sums_settle(&frame->sums, call.end - call.start, caller, &call);
	tally->visitor->call(tally->state, &call);
}

void tally_finish_call(struct tally *tally, const struct border_call *call, struct sums *caller)
{
	finish(tally, call->task, &call->frame, &call->exit, call->parent, caller);
}

static void set_aside(struct tally *tally, struct border_call call)
{
	struct bytes *results = &call.exit.results;

	results->data = results->size ? xmemdup(results->data, results->size) : NULL;
	vector_push(&tally->border, call);
}

HOT void leave(struct tally *tally, uint32_t id, struct tallied_task *task, struct exit_record exit)
{
	struct stack *stack = &task->stack;
	uint32_t level = stack->depth;

	if (unlikely(!level))
		return;

	const struct frame *frame = stack_pop(stack, &tally->root);
	struct frame *caller = stack_shown(stack, &tally->root);
	bool is_shown = frame->shown_level == level;

	tally->open_calls[namesake(tally->visitor, frame->function)] -= is_shown;
	if (unlikely(level <= task->inherited)) {
		task->inherited--;
		set_aside(tally, (struct border_call){ *frame, exit, id, level, caller->function,
						       caller->shown_level });
		return;
	}
	if (likely(is_shown))
		finish(tally, id, frame, &exit, caller->function, &caller->sums);
	if (unlikely(frame->owns_args))
		free((void *)frame->args);
}

/* Returns the thread that the task is on. */
static uint32_t tally_event(struct tally *tally, const struct segment *segment, uint32_t tid,
			    uint32_t code, struct bytes payload, uint64_t time)
{
	struct stack *stack = &tally->counted->stack;
	struct task_event event = { .time = time };

	if (!decode_event(code, payload, &tally->lens->source->tasks, &event) ||
	    filter_drops_event(tally->lens->filter, &event))
		return tid;
	if (event.kind == EVENT_THREAD)
		return event.tid;
	if (event.kind == EVENT_WAIT) {
		frame_add_wait(stack_shown(stack, &tally->root), &event, ALL_TIME);
		if (stack->top->shown_level && tally->visitor->wait_in_call)
			tally->visitor->wait_in_call(tally->state, event.wait.reason,
						     idle_within(&event, ALL_TIME));
	}
	if (tally->visitor->event)
		tally->visitor->event(tally->state, segment->task, &event);
	return tid;
}

static bool tally_records(struct tally *tally, const struct segment *segment,
			  const struct restart *restart)
{
	const uint32_t functions = tally->lens->source->store.functions;
	struct tallied_task *task = tally->counted;
	struct records records = segment->records;
	uint32_t tid = segment->tid;

	while (records_remain(&records)) {
		struct bytes payload = { 0 };
		uint32_t code = records_take(&records, &payload);
		uint64_t time = records.time & tally->time_mask;
		struct entry_record entry = { .start = time, .function = code, .tid = tid };

		if (code == CODE_RETURN) {
			leave(tally, segment->task, task, (struct exit_record){ .time = time });
		} else if (likely(code < FIRST_PAYLOAD_CODE && code <= functions)) {
			enter(tally, &task->stack, &entry);
		} else if (is_entry_code(code)) {
			if (!decode_entry(code, payload, functions, &entry))
				return false;
			if (code == CODE_RESUME)
				restart_adjust(restart, time, &entry);
			entry.start &= tally->time_mask;
			enter(tally, &task->stack, &entry);
			if (code == CODE_RESUME && !restart->is_here)
				task->inherited = task->stack.depth;
		} else if (code == CODE_EXIT) {
			leave(tally, segment->task, task, decode_exit(time, payload));
		} else {
			tid = tally_event(tally, segment, tid, code, payload, time);
		}
	}
	return !records.extras.overrun;
}

/* Only a task that is left with open calls is remembered. */
static bool tally_segment(struct tally *tally, const struct segment *segment,
			  const struct restart *restart)
{
	struct tallied_task *known = map_get_pointer(&tally->tasks, segment->task), *task = known;

	if (!known) {
		task = tally->spare ? tally->spare : xcalloc(1, sizeof(*task));
		task->stack.top = &tally->root;
		tally->spare = NULL;
	}
	switch_to(tally, task);

	bool is_intact = tally_records(tally, segment, restart);

	stack_keep_args(&task->stack);
	if (task->stack.depth) {
		map_put_pointer(&tally->tasks, segment->task, task);
		return is_intact;
	}
	if (known)
		map_remove(&tally->tasks, segment->task);
	task_free(tally, tally->spare);
	tally->spare = task;
	return is_intact;
}

void tally_block(struct tally *tally, size_t index, const struct restart *restart)
{
	struct stream_reader *reader = &tally->reader;

	if (!block_read_segments(&tally->block, reader, &tally->lens->source->tasks, index) ||
	    !block_read_records(&tally->block, reader))
		return;
	vector_for_each(segment, &tally->block.segments)
		if (segment->task && !tally_segment(tally, segment, restart))
			store_note_chunk(reader->store, reader->chunk);
}

void tally_cut(struct tally *tally, struct cut cut)
{
	struct exit_record exit = { .time = cut.time & tally->time_mask, .how = cut.how };

	map_for_each(entry, &tally->tasks) {
		struct tallied_task *task = entry->pointer;

		switch_to(tally, task);
		while (task->stack.depth)
			leave(tally, entry->key, task, exit);
	}
}
