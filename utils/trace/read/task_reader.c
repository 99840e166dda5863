/* Reads one task's records through the filter, stopping at each step that is shown. */
#include "utils/trace/read/task_reader.h"

#define MAX_SPARES 64
#define MAX_SPARE_ENDINGS 1024

void task_readers_init(struct task_readers *all, const struct selection *selection,
		       const struct walk_options *options)
{
	*all = (struct task_readers){ .selection = *selection, .options = *options };
	if (options->to && !(selection->store->flags & CHUNK_UNTIMED))
		all->selection.range = (struct time_range){ options->from, options->to };
	if (options->as_clocked)
		all->selection.costs = selection->no_costs;
	all->root.scope = selection->top_down->root;
	all->root.mutes_events = selection->tests_values;
	all->has_late_rules = selection->tests_values || selection->filter->tids.count ||
			      all->root.scope.time_limit || !is_all_time(all->selection.range);
	all->segments = (struct segment_reader){ .selection = &all->selection,
						 .options = &all->options,
						 .live_tasks = &all->by_task };
}

void task_readers_free_spent(struct task_readers *all)
{
	while (all->spent_segments.count)
		segment_free(&all->segments,
			     all->spent_segments.items[--all->spent_segments.count]);
	while (all->spent_values.count)
		free(all->spent_values.items[--all->spent_values.count]);
}

void task_readers_free(struct task_readers *all)
{
	vector_for_each(reader, &all->spare_readers) {
		free((*reader)->stack.frames);
		free(*reader);
	}
	vector_for_each(queue, &all->spare_queues) {
		vector_free(&(*queue)->endings);
		free(*queue);
	}
	vector_free(&all->spare_readers);
	vector_free(&all->spare_queues);
	vector_free(&all->spent_segments);
	vector_free(&all->spent_values);
	vector_free(&all->segments.horizons);
	stream_reader_free(&all->segments.streams);
	map_free(&all->by_task);
}

struct task_reader *task_reader_for(struct task_readers *all, uint32_t task)
{
	struct task_reader *reader = map_get_pointer(&all->by_task, task);

	if (reader)
		return reader;
	if (all->spare_readers.count)
		reader = all->spare_readers.items[--all->spare_readers.count];
	else
		reader = xcalloc(1, sizeof(*reader));
	reader->task = task;
	reader->stack.top = &all->root;
	map_put_pointer(&all->by_task, task, reader);
	return reader;
}

void task_reader_enqueue(struct task_readers *all, struct task_reader *reader,
			 struct queued_segment *segment)
{
	struct task_queue *queue = reader->queue;

	if (queue) {
		queue->last_segment = queue->last_segment->next = segment;
		return;
	}
	if (all->spare_queues.count)
		queue = all->spare_queues.items[--all->spare_queues.count];
	else
		queue = xcalloc(1, sizeof(*queue));
	queue->segment = queue->last_segment = segment;
	reader->queue = queue;
	if (!segment->is_cut)
		reader->tid = segment->tid;
}

static void release_queue(struct task_readers *all, struct task_reader *reader)
{
	struct task_queue *queue = reader->queue;
	bool is_kept = all->spare_queues.count < MAX_SPARES;

	if (!is_kept || queue->endings.capacity > MAX_SPARE_ENDINGS)
		vector_free(&queue->endings);
	queue->endings.count = 0;
	queue->is_past_range = false;
	if (is_kept)
		vector_push(&all->spare_queues, queue);
	else
		free(queue);
	reader->queue = NULL;
}

void task_reader_remove(struct task_readers *all, struct task_reader *reader)
{
	struct task_queue *queue = reader->queue;

	if (queue) {
		if (reader->is_ready && queue->next.owns_results)
			free((void *)queue->next.exit.results.data);
		for (struct queued_segment *segment = queue->segment, *next; segment;
		     segment = next) {
			next = segment->next;
			segment_free(&all->segments, segment);
		}
		release_queue(all, reader);
	}
	reader->is_ready = false;
	stack_clear(&reader->stack, &all->root);
	map_remove(&all->by_task, reader->task);
	if (all->spare_readers.count < MAX_SPARES) {
		vector_push(&all->spare_readers, reader);
		return;
	}
	free(reader->stack.frames);
	free(reader);
}

static void finish_segment(struct task_readers *all, struct task_reader *reader)
{
	struct task_queue *queue = reader->queue;
	struct queued_segment *segment = queue->segment;

	if (segment->records.extras.overrun)
		store_note_chunk(all->selection.store,
				 &all->selection.store->blocks.items[segment->index].header);
	stack_keep_args(&reader->stack);
	queue->endings.count = 0;
	queue->segment = segment->next;
	if (reader == all->current)
		vector_push(&all->spent_segments, segment);
	else
		segment_free(&all->segments, segment);
	if (!queue->segment)
		release_queue(all, reader);
	else if (!queue->segment->is_cut)
		reader->tid = queue->segment->tid;
}

/* Pairs the entry just taken, and all later ones of the segment, with their exits. */
static void find_endings(struct task_queue *queue)
{
	struct records records = queue->segment->records;
	size_t count = 1, open = 1;

	vector_reserve(&queue->endings, (size_t)(records.codes_end - records.code) + 1);

	/* While a call is open, its time holds the number of its caller. */
	struct ending *endings = queue->endings.items;

	endings[0] = (struct ending){ .size = ENDS_LATER };
	while (records_remain(&records)) {
		struct bytes payload = { 0 };
		uint32_t code = records_take(&records, &payload);

		if (is_entry_code(code)) {
			endings[count] = (struct ending){ .time = open, .size = ENDS_LATER };
			open = ++count;
		} else if ((code == CODE_RETURN || code == CODE_EXIT) && open) {
			struct ending *ending = &endings[open - 1];

			open = ending->time;
			ending->time = records.time;
			ending->payload = payload.size ? records.extras.end - payload.data : 0;
			ending->size = payload.size;
		}
	}
	queue->endings.count = count;
	queue->entries = 1;
}

static void look_beyond_segment(struct task_readers *all, struct task_reader *reader,
				uint32_t origin, uint64_t start)
{
	struct next_step *next = &reader->queue->next;
	size_t index = reader->queue->segment->index;
	struct spanning_call call = {
		origin ? origin : all->selection.store->blocks.items[index].header.block,
		reader->task, reader->stack.depth, start, index
	};
	struct bytes *results = &next->exit.results;

	if (all->selection.spanning)
		map_put(all->selection.spanning, spanning_key(call.origin, call.task, call.depth),
			records_position(&reader->queue->segment->records));
	next->exit = closings_find(&all->segments.closings, &call, &next->end_index);
	next->owns_results = results->size;
	if (results->size)
		results->data = xmemdup(results->data, results->size);
}

HOT void set_bare_exit(struct exit_record *exit, uint64_t time, enum call_exit how)
{
	exit->time = time;
	exit->how = how;
	exit->results = (struct bytes){ 0 };
}

/* Sets next.exit for the entry just taken, whose block and start are given as stored. */
HOT void look_ahead(struct task_readers *all, struct task_reader *reader, uint32_t origin,
		    uint64_t start)
{
	struct task_queue *queue = reader->queue;
	const struct queued_segment *segment = queue->segment;

	if (unlikely(!queue->endings.count))
		find_endings(queue);

	const struct ending *ending = &queue->endings.items[queue->entries - 1];

	queue->next.end_index = segment->index;
	if (likely(!ending->size))
		set_bare_exit(&queue->next.exit, ending->time, EXIT_RETURN);
	else if (ending->size != ENDS_LATER)
		queue->next.exit = decode_exit(
			ending->time, (struct bytes){ segment->records.extras.end - ending->payload,
						      ending->size });
	else
		look_beyond_segment(all, reader, origin, start);
}

static bool is_on_selected_thread(const struct task_readers *all, const struct task_reader *reader,
				  uint32_t tid)
{
	const struct filter *filter = all->selection.filter;

	if (!filter->tids.count || all->options.task || map_get(&filter->tids, tid))
		return true;
	/* A thread has passed as a whole, perhaps by --follow. */
	return !filter->goids.count &&
	       tasks_get(all->selection.tasks, reader->task)->task.info.kind == TASK_THREAD;
}

static bool passes_value_test(const struct task_readers *all, struct frame *frame,
			      struct bytes results)
{
	const struct filter *filter = all->selection.filter;

	if (!all->selection.tests_values)
		return true;

	enum value_verdict verdict =
		filter->test(filter->test_context, frame->function,
			     (struct bytes){ frame->args, frame->args_size }, results);

	if (verdict != VALUES_UNRELATED)
		frame->matches_values = verdict == VALUES_MATCH;
	return frame->matches_values;
}

/* The rules that need a call's end or values, which most walks have none of. */
static bool passes_late_rules(const struct task_readers *all, const struct task_reader *reader,
			      struct frame *frame)
{
	struct next_step *next = &reader->queue->next;

	if (passes_value_test(all, frame, next->exit.results) &&
	    frame->end - frame->start >= scope_time_limit(all->selection.top_down, frame->scope) &&
	    frame->end >= all->selection.range.from && frame->start <= all->selection.range.to &&
	    is_on_selected_thread(all, reader, frame->tid))
		return true;
	if (next->owns_results)
		free((void *)next->exit.results.data);
	next->owns_results = false;
	return false;
}

HOT bool is_admitted(struct task_readers *all, struct task_reader *reader, struct frame *frame,
		     const struct entry_record *entry)
{
	const struct selection *selection = &all->selection;
	const struct queued_segment *segment = reader->queue->segment;
	uint64_t *position = &reader->queue->next.position;

	if (scope_enter(selection->top_down, &frame->scope, &selection->rules[entry->function]) !=
	    ADMITTED)
		return false;
	*position = records_position(&segment->records);
	if (likely(!selection->verdicts))
		return true;
	*position = verdict_position(selection->verdicts, reader->task, reader->stack.depth,
				     &segment->records, entry, &segment->restart);
	return verdict_at(selection->verdicts, reader->task, *position);
}

HOT bool read_entry(struct task_readers *all, struct task_reader *reader,
		    const struct entry_record *entry)
{
	struct next_step *next = &reader->queue->next;
	struct frame *frame = stack_prepare(&reader->stack, entry);
	const struct frame *caller = reader->stack.top;

	reader->queue->entries++;
	frame->mutes_events = caller->mutes_events;
	frame->matches_values = caller->matches_values;
	if (likely(is_admitted(all, reader, frame, entry))) {
		look_ahead(all, reader, entry->block, entry->stored_start);
		frame->end = MAX(next->exit.time, entry->start);
		frame->exit = next->exit.how;
		if (likely(!all->has_late_rules) || passes_late_rules(all, reader, frame)) {
			stack_show_prepared(&reader->stack, frame);
			frame->mutes_events = false;
			next->kind = STEP_ENTRY;
			next->time = entry->start;
			return true;
		}
		frame->mutes_events = true;
	}
	stack_push(&reader->stack, frame);
	return false;
}

/* With next.exit set. Returns the caller that is shown. */
HOT struct frame *pop(struct task_readers *all, struct task_reader *reader, bool is_shown)
{
	struct frame *frame = stack_pop(&reader->stack, &all->root);
	struct frame *caller = stack_shown(&reader->stack, &all->root);

	if (likely(reader->queue->next.exit.time >= all->selection.range.from))
		charge_probes(frame, is_shown, caller,
			      &all->selection.costs->by_function[frame->function]);
	if (unlikely(frame->owns_args))
		vector_push(&all->spent_values, (void *)frame->args);
	return caller;
}

/* With next.exit set. */
HOT bool read_exit(struct task_readers *all, struct task_reader *reader)
{
	struct stack *stack = &reader->stack;
	struct next_step *next = &reader->queue->next;

	if (unlikely(!stack->depth))
		return false;
	if (unlikely(stack->top->shown_level != stack->depth)) {
		pop(all, reader, false);
		return false;
	}
	next->kind = STEP_EXIT;
	next->time = MAX(next->exit.time, stack->top->start);
	return true;
}

static bool is_event_shown(const struct task_readers *all, const struct task_reader *reader,
			   bool was_hidden)
{
	const struct next_step *next = &reader->queue->next;
	const struct stack *stack = &reader->stack;
	const struct frame *top = stack->top;
	struct verdicts *verdicts = all->selection.verdicts;

	if (next->event.kind == EVENT_LOST)
		return !scope_is_shut(all->selection.top_down, top->scope);
	if (next->event.kind == EVENT_GAUGE)
		return stack->depth && top->shown_level == stack->depth;
	return !was_hidden && !top->mutes_events &&
	       scope_shows_event(all->selection.top_down, top->scope, &next->event) &&
	       (!verdicts || verdict_at(verdicts, reader->task, next->position));
}

static uint64_t event_start(const struct task_event *event)
{
	if (event->kind == EVENT_WAIT)
		return event->time - event->wait.runnable - event->wait.blocked;
	return event->time - (event->kind == EVENT_PAUSE ? event->pause.duration : 0);
}

static bool read_event(struct task_readers *all, struct task_reader *reader, bool was_hidden)
{
	struct next_step *next = &reader->queue->next;
	const struct task_event *event = &next->event;
	bool is_dropped = filter_drops_event(all->selection.filter, event);

	if (event->kind == EVENT_THREAD) {
		reader->tid = event->tid;
		return false;
	}
	if (event->time < all->selection.range.from || event_start(event) > all->selection.range.to)
		return false;
	frame_add_event(stack_shown(&reader->stack, &all->root), event, is_dropped,
			all->selection.costs, all->selection.range);
	if (is_dropped || event->kind == EVENT_COST || event->kind == EVENT_ALLOCATION)
		return false;
	next->kind = STEP_EVENT;
	next->time = event->time;
	next->position = records_position(&reader->queue->segment->records);
	if (event->kind == EVENT_SAMPLE || is_cause(event)) {
		next->is_hidden = false;
		return is_cause(event) ? all->options.causes : all->options.samples;
	}
	next->is_hidden = !is_event_shown(all, reader, was_hidden) ||
			  !is_on_selected_thread(all, reader, reader->tid);
	return !next->is_hidden || all->options.hidden_events;
}

/*
 * A checkpoint's time is not that of its calls. A change of thread may come before a wait, and so
 * may the word that it is under way, which decodes as nothing.
 */
HOT bool ignores_range(enum decoded kind, const struct entry_record *entry,
		       const struct task_event *event)
{
	if (kind == DECODED_ENTRY)
		return entry->is_resumed;
	return kind == DECODED_NOTHING || (kind >= DECODED_EVENT && event->kind == EVENT_THREAD);
}

HOT bool use_record(struct task_readers *all, struct task_reader *reader, uint32_t code,
		    struct bytes payload)
{
	struct task_queue *queue = reader->queue;
	struct next_step *next = &queue->next;
	struct queued_segment *segment = queue->segment;
	struct decoding with = { all->selection.tasks, &segment->restart,
				 all->selection.store->functions, reader->tid };
	struct entry_record entry = { 0 };
	enum decoded kind = records_decode(&segment->records, code, payload, with, &entry,
					   &next->exit, &next->event);

	if (unlikely(segment->records.time > all->selection.range.to) &&
	    !ignores_range(kind, &entry, &next->event)) {
		queue->is_past_range = all->segments.has_passed_range = true;
		/* A wait is stamped when it is over, and so may have begun within the range. */
		if (kind < DECODED_EVENT)
			return false;
	}
	if (kind == DECODED_EXIT)
		return read_exit(all, reader);
	if (likely(kind == DECODED_ENTRY))
		return read_entry(all, reader, &entry);
	return kind != DECODED_NOTHING && read_event(all, reader, kind == DECODED_HIDDEN_EVENT);
}

static __attribute__((noinline)) bool use_payload(struct task_readers *all,
						  struct task_reader *reader, uint32_t code,
						  struct bytes payload)
{
	return use_record(all, reader, code, payload);
}

HOT bool read_record(struct task_readers *all, struct task_reader *reader)
{
	struct bytes payload = { 0 };
	uint32_t code = records_take(&reader->queue->segment->records, &payload);

	if (likely(code < FIRST_PAYLOAD_CODE))
		return use_record(all, reader, code, (struct bytes){ 0 });
	return use_payload(all, reader, code, payload);
}

/* Ends the innermost call, where its exit will not be read. */
static bool read_cut(struct task_readers *all, struct task_reader *reader)
{
	const struct frame *top = reader->stack.top;
	const struct queued_segment *segment = reader->queue->segment;
	struct exit_record *exit = &reader->queue->next.exit;

	if (top->shown_level == reader->stack.depth &&
	    (reader->queue->is_past_range || segment->cut.time > all->selection.range.to))
		set_bare_exit(exit, top->end, top->exit);
	else
		set_bare_exit(exit, segment->cut.time, segment->cut.how);
	return read_exit(all, reader);
}

HOT bool has_records(const struct task_queue *queue)
{
	return records_remain(&queue->segment->records) && !queue->is_past_range;
}

void task_reader_advance(struct task_readers *all, struct task_reader *reader)
{
	bool is_ready = false;

	while (!is_ready && reader->queue) {
		const struct task_queue *queue = reader->queue;

		if (likely(has_records(queue)))
			is_ready = read_record(all, reader);
		else if ((queue->is_past_range || queue->segment->is_cut) && reader->stack.depth)
			is_ready = read_cut(all, reader);
		else
			finish_segment(all, reader);
	}
	reader->is_ready = is_ready;
}

HOT void deliver_entry(struct task_readers *all, struct task_reader *reader)
{
	struct next_step *next = &reader->queue->next;
	struct stack *stack = &reader->stack;
	struct frame *frame = stack_above(stack);
	struct call *call = &all->step.call;

	frame_describe(frame, stack_shown(stack, &all->root)->function, &next->exit, call);
	call->total = call->self = call->total_cost = call->self_cost = 0;
	call->total_idle = call->self_idle = (struct idle_time){ 0 };
	call->total_allocated = call->self_allocated = (struct allocations){ 0 };
	all->step.depth = call->depth;
	stack_push(stack, frame);
	all->entered_level = stack->depth;
	if (unlikely(next->owns_results)) {
		vector_push(&all->spent_values, (void *)next->exit.results.data);
		next->owns_results = false;
	}
}

HOT void deliver_exit(struct task_readers *all, struct task_reader *reader)
{
	const struct frame *frame = reader->stack.top;
	struct call *call = &all->step.call;
	struct frame *caller = pop(all, reader, true);

	frame_describe(frame, caller->function, &reader->queue->next.exit, call);
	all->step.depth = call->depth;
	sums_settle(&frame->sums,
		    all->has_late_rules ? overlap(call->start, call->end, all->selection.range)
					: call->end - call->start,
		    all->selection.costs, &caller->sums, call);
}

static void deliver_event(struct task_readers *all, const struct task_reader *reader)
{
	const struct frame *shown = stack_shown(&reader->stack, &all->root);
	struct step *step = &all->step;

	step->depth = shown->shown_count;
	step->is_hidden = reader->queue->next.is_hidden;
	step->event = reader->queue->next.event;
	step->call = (struct call){ .function = shown->function,
				    .start = shown->start,
				    .place = shown->place };
}

void task_reader_deliver(struct task_readers *all, struct task_reader *reader)
{
	const struct next_step *next = &reader->queue->next;
	struct step *step = &all->step;

	step->kind = next->kind;
	step->tid = reader->tid;
	step->time = next->time;
	step->position = next->position;
	step->is_leaf = step->is_outside_range = step->is_hidden = false;
	if (unlikely(all->has_late_rules)) {
		step->time =
			MIN(MAX(next->time, all->selection.range.from), all->selection.range.to);
		step->is_outside_range = step->time != next->time;
	}
	if (next->kind == STEP_ENTRY)
		deliver_entry(all, reader);
	else if (likely(next->kind == STEP_EXIT))
		deliver_exit(all, reader);
	else
		deliver_event(all, reader);
	step->task = step->call.task = reader->task;
	if (unlikely(!has_records(reader->queue)) || !read_record(all, reader))
		task_reader_advance(all, reader);
}
