/* Delivers the steps of many tasks in order of time, or of one task after another. */
#include "utils/trace/read/walk.h"

#include "utils/trace/read/task_reader.h"

/* How far to read on, only to learn whether a call is a leaf. */
#define LEAF_LOOKAHEAD 16
#define MAX_HELD_BLOCKS (ORDER_WINDOW + 2 * LEAF_LOOKAHEAD)
#define MAX_BATCH_SIZE (1 << 18)
#define BATCH_PER_BLOCK 2048
#define BATCH_GROWTH 4

/* What a pass by task may hold for the tasks whose turn is still to come. */
#define MAX_COPIED_SIZE (64 << 20)

struct heap_item {
	uint64_t time;
	struct task_reader *reader;
};

struct trace_walk {
	struct task_readers tasks;
	VECTOR(struct heap_item) heap; /* the readers that are ready, but for the current one */
	uint32_t batch_size;	       /* by task: how many one pass over the blocks serves */
};

static bool comes_before(struct heap_item a, struct heap_item b)
{
	return a.time != b.time ? a.time < b.time : a.reader->task < b.reader->task;
}

static void heap_push(struct trace_walk *walk, struct task_reader *reader)
{
	struct heap_item item = { reader->queue->next.time, reader };
	size_t place = walk->heap.count;

	vector_push(&walk->heap, item);
	for (; place && comes_before(item, walk->heap.items[(place - 1) / 2]);
	     place = (place - 1) / 2)
		walk->heap.items[place] = walk->heap.items[(place - 1) / 2];
	walk->heap.items[place] = item;
}

static struct task_reader *heap_pop(struct trace_walk *walk)
{
	struct heap_item *items = walk->heap.items;
	struct task_reader *first = items[0].reader;
	size_t count = --walk->heap.count, place = 0;

	for (size_t child; (child = 2 * place + 1) < count; place = child) {
		child += child + 1 < count && comes_before(items[child + 1], items[child]);
		if (!comes_before(items[child], items[count]))
			break;
		items[place] = items[child];
	}
	items[place] = items[count];
	return first;
}

static void set_aside(struct trace_walk *walk, struct task_reader *reader)
{
	if (reader->is_ready)
		heap_push(walk, reader);
	else if (!reader->stack.depth)
		task_reader_remove(&walk->tasks, reader);
}

/* Lets a reader that was given a segment read, if it is its turn. */
static void wake(struct trace_walk *walk, struct task_reader *reader)
{
	uint32_t streamed = walk->tasks.segments.streamed_task;

	if (reader->is_ready || (streamed && streamed != reader->task))
		return;
	task_reader_advance(&walk->tasks, reader);
	if (reader != walk->tasks.current)
		set_aside(walk, reader);
}

static void enqueue(struct trace_walk *walk, struct task_reader *reader,
		    struct queued_segment *segment)
{
	task_reader_enqueue(&walk->tasks, reader, segment);
	wake(walk, reader);
}

/* Gives the cut to the readers of all tasks after this one, or with NULL removes them. */
static void end_tasks_after(struct trace_walk *walk, uint32_t task,
			    const struct queued_segment *cut)
{
	/* They come and go as they read, so the loop needs a list of its own. */
	VECTOR(struct task_reader *) readers = { 0 };

	map_for_each(entry, &walk->tasks.by_task)
		if (entry->key > task)
			vector_push(&readers, entry->pointer);
	vector_for_each(reader, &readers)
		if (cut)
			enqueue(walk, *reader, xmemdup(cut, sizeof(*cut)));
		else
			task_reader_remove(&walk->tasks, *reader);
	vector_free(&readers);
}

static void read_more(struct trace_walk *walk)
{
	struct segment_reader *segments = &walk->tasks.segments;
	struct queued_segment *segment = segment_reader_next(segments);

	if (segment && segment->is_cut) {
		end_tasks_after(walk, 0, segment);
		free(segment);
	} else if (segment) {
		enqueue(walk, task_reader_for(&walk->tasks, segment->task), segment);
	}
	/* Leaves the later half of the pass's tasks to another pass. */
	while (segments->copied_size > MAX_COPIED_SIZE &&
	       segments->last_task > segments->first_task) {
		segments->last_task -= (segments->last_task - segments->first_task + 1) / 2;
		end_tasks_after(walk, segments->last_task, NULL);
	}
}

static void end_pass(struct trace_walk *walk)
{
	task_readers_free_spent(&walk->tasks);
	end_tasks_after(walk, 0, NULL);
	segment_reader_end_pass(&walk->tasks.segments);
}

/* The first batches are small, so that the first steps come at once. */
static void begin_batch(struct trace_walk *walk, uint32_t first)
{
	struct segment_reader *segments = &walk->tasks.segments;
	uint32_t tasks = walk->tasks.selection.tasks->count, wanted = 0;

	segments->first_task = segments->streamed_task = first;
	segments->last_task = tasks;
	while (segments->first_task < tasks &&
	       !segment_reader_wants(segments, segments->first_task))
		segments->streamed_task = ++segments->first_task;
	for (uint32_t task = segments->first_task; task < tasks; task++)
		if (segment_reader_wants(segments, task) && ++wanted == walk->batch_size) {
			segments->last_task = task;
			break;
		}
	segment_reader_begin_pass(segments);
}

/* A small batch stays in the cache; a large one pays where each pass reads many blocks. */
static uint32_t next_batch_size(const struct trace_walk *walk)
{
	const struct segment_reader *segments = &walk->tasks.segments;
	uint64_t grown = (uint64_t)(segments->last_task - segments->first_task + 1) * BATCH_GROWTH;

	return MIN(MIN(grown, (segments->blocks_read + 1) * BATCH_PER_BLOCK), MAX_BATCH_SIZE);
}

/* Once a pass is read: lets its next task read, or begins the next pass. False at the end. */
static bool take_next_turn(struct trace_walk *walk)
{
	struct segment_reader *segments = &walk->tasks.segments;

	if (walk->tasks.options.order != WALK_BY_TASK || walk->tasks.options.task)
		return false;
	if (segments->streamed_task < segments->last_task) {
		struct task_reader *reader =
			map_get_pointer(&walk->tasks.by_task, ++segments->streamed_task);

		if (reader)
			wake(walk, reader);
		return true;
	}
	if (segments->last_task >= walk->tasks.selection.tasks->count)
		return false;
	report_progress(&walk->tasks.selection, segments->last_task,
			walk->tasks.selection.tasks->count);
	walk->batch_size = next_batch_size(walk);
	end_pass(walk);
	begin_batch(walk, segments->last_task + 1);
	return true;
}

struct trace_walk *walk_begin(const struct selection *selection, const struct walk_options *options)
{
	struct trace_walk *walk = xcalloc(1, sizeof(*walk));
	struct segment_reader *segments = &walk->tasks.segments;
	uint32_t tasks = selection->tasks->count;

	task_readers_init(&walk->tasks, selection, options);
	walk->batch_size = 1;
	if (options->order == WALK_BY_TASK && !options->task) {
		begin_batch(walk, 1);
		return walk;
	}
	segments->streamed_task = options->task <= tasks ? options->task : 0;
	segments->first_task = options->task ? options->task : 1;
	segments->last_task = options->task ? segments->streamed_task : tasks;
	segment_reader_begin_pass(segments);
	return walk;
}

/* Whether a step at this time can go before all that is still to be read. */
static bool is_safe_to_deliver(const struct trace_walk *walk, uint64_t time)
{
	const struct segment_reader *segments = &walk->tasks.segments;

	return time <= segments->horizon || walk->tasks.options.order == WALK_AS_STORED ||
	       segments->streamed_task || segments->is_done ||
	       segments->held_blocks >= MAX_HELD_BLOCKS;
}

static struct task_reader *choose_reader(struct trace_walk *walk)
{
	if (walk->tasks.current)
		set_aside(walk, walk->tasks.current);
	walk->tasks.current = NULL;
	while (!walk->heap.count || !is_safe_to_deliver(walk, walk->heap.items[0].time)) {
		if (!walk->tasks.segments.is_done)
			read_more(walk);
		else if (!take_next_turn(walk))
			return NULL;
		task_readers_free_spent(&walk->tasks);
	}
	return heap_pop(walk);
}

static bool may_go_on(const struct trace_walk *walk, const struct task_reader *reader)
{
	if (!reader || !reader->is_ready)
		return false;

	uint64_t time = reader->queue->next.time;

	return (!walk->heap.count || time <= walk->heap.items[0].time) &&
	       is_safe_to_deliver(walk, time);
}

/* Whether the filter alone tells that nothing will be shown within the call just entered. */
static bool hides_all_within(struct trace_walk *walk, const struct task_reader *reader)
{
	const struct selection *selection = &walk->tasks.selection;

	if (walk->tasks.options.hidden_events)
		return false;
	if (selection->verdicts)
		return verdict_is_leaf(selection->verdicts, reader->task,
				       walk->tasks.step.position);
	return scope_is_shut(selection->top_down,
			     reader->stack.frames[walk->tasks.entered_level - 1].scope);
}

/* In blocks. Verdicts tell every leaf, unless the walk's own rules differ from theirs. */
static size_t leaf_lookahead(const struct task_readers *all)
{
	if (!all->selection.verdicts)
		return LEAF_LOOKAHEAD;
	return all->has_late_rules || all->options.hidden_events ? SIZE_MAX : 0;
}

/* The entry was delivered, and the reader has advanced as far as it could. */
static bool is_leaf(struct trace_walk *walk, struct task_reader *reader, size_t end_index)
{
	const struct segment_reader *segments = &walk->tasks.segments;

	if (unlikely(!reader->is_ready) && hides_all_within(walk, reader))
		return true;
	while (unlikely(!reader->is_ready) && !segments->is_done &&
	       segments->held_blocks < MAX_HELD_BLOCKS &&
	       end_index - segments->next_block <= leaf_lookahead(&walk->tasks))
		read_more(walk);
	if (!reader->is_ready || reader->queue->next.kind != STEP_EXIT)
		return false;

	const struct next_step *next = &reader->queue->next;
	struct call *call = &walk->tasks.step.call;

	/* Looking ahead for the exit meets other damage than reading on does. */
	if (unlikely(next->exit.how != call->exit)) {
		call->exit = next->exit.how;
		call->end = next->time;
		call->results = next->exit.results;
	}
	return true;
}

static void remove_times(struct step *step)
{
	step->time = step->event.time = 0;
	step->call.start = step->call.end = step->call.total = step->call.self = 0;
}

const struct step *trace_walk_next(struct trace_walk *walk)
{
	if (unlikely(walk->tasks.spent_segments.count | walk->tasks.spent_values.count))
		task_readers_free_spent(&walk->tasks);
	if (!may_go_on(walk, walk->tasks.current))
		walk->tasks.current = choose_reader(walk);

	struct task_reader *reader = walk->tasks.current;

	if (!reader)
		return NULL;

	size_t end_index = reader->queue->next.end_index;

	task_reader_deliver(&walk->tasks, reader);
	if (walk->tasks.step.kind == STEP_ENTRY && walk->tasks.options.order != WALK_AS_STORED)
		walk->tasks.step.is_leaf = is_leaf(walk, reader, end_index);
	if (unlikely(walk->tasks.selection.store->flags & CHUNK_UNTIMED))
		remove_times(&walk->tasks.step);
	return &walk->tasks.step;
}

void trace_walk_set_place(struct trace_walk *walk, uint64_t place)
{
	struct stack *stack = &walk->tasks.current->stack;
	uint32_t top = stack->depth + (walk->tasks.current->is_ready &&
				       walk->tasks.current->queue->next.kind == STEP_ENTRY);

	/* The reader has already gone on into the call. */
	for (uint32_t level = walk->tasks.entered_level; level <= top; level++)
		stack->frames[level - 1].place = place;
}

void trace_walk_callers(const struct trace_walk *walk, function_ids *callers)
{
	const struct selection *selection = &walk->tasks.selection;
	const struct frame *frames = walk->tasks.current->stack.frames;

	callers->count = 0;
	for (uint32_t level = 0; level + 1 < walk->tasks.entered_level; level++) {
		uint32_t id = frames[level].function;

		if (selection->filter->show_noise ||
		    !(item_or_blank(selection->tasks->descriptions->functions, id)->flags &
		      FUNCTION_NOISE))
			vector_push(callers, id);
	}
}

void trace_walk_end(struct trace_walk *walk)
{
	if (!walk)
		return;
	end_pass(walk);
	task_readers_free(&walk->tasks);
	vector_free(&walk->heap);
	free(walk);
}
