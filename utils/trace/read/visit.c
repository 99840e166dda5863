/* Shares a trace's sections among workers, and joins up the calls that span them. */
#include "utils/trace/read/visit.h"

#include <sched.h>

#include "utils/trace/read/section_reader.h"
#include "utils/trace/read/walk.h"

#define MAX_WORKERS 16
#define CALLS_PER_WORKER 200000

/* What earlier sections know of a call that is still open. */
struct carried_call {
	struct sums sums;
	uint64_t start;
	uint8_t origin;
	bool is_known;
};

typedef VECTOR(struct carried_call) carried_stack;

struct shared_visit {
	const struct selection *selection;
	const struct call_visitor *visitor;
	VECTOR(size_t) starts; /* the first block of each share, and then the end */
	pthread_mutex_t lock;
	pthread_cond_t joined_more;
	size_t taken, joined; /* shares */
	struct map carried;   /* by task; it belongs to the worker whose share is joined next */
};

struct worker {
	struct shared_visit *visit;
	size_t number;
	pthread_t thread;
};

/* Makes the task's carried stack `depth` deep. */
static struct carried_call *carry(struct shared_visit *visit, uint32_t task, uint32_t depth)
{
	carried_stack *stack = map_get_pointer(&visit->carried, task);

	if (!stack) {
		stack = xcalloc(1, sizeof(*stack));
		map_put_pointer(&visit->carried, task, stack);
	}
	while (stack->count < depth)
		vector_push(stack, (struct carried_call){ 0 });
	stack->count = depth;
	return stack->items;
}

static void drop_carried(carried_stack *stack)
{
	vector_free(stack);
	free(stack);
}

static void join_border_call(struct shared_visit *visit, struct section_reader *reader,
			     struct border_call *call)
{
	struct carried_call *calls = carry(visit, call->task, call->level);
	const struct carried_call *earlier = &calls[call->level - 1];

	sums_add(&call->frame.sums, &earlier->sums);
	if (earlier->is_known) {
		call->frame.start = earlier->start;
		call->frame.origin = earlier->origin;
	}
	if (call->frame.shown_level == call->level)
		section_reader_finish_call(reader, call,
					   call->parent_level ? &calls[call->parent_level - 1].sums
							      : &reader->root.sums);
	if (call->level == 1) {
		drop_carried(map_get_pointer(&visit->carried, call->task));
		map_remove(&visit->carried, call->task);
	}
}

static void carry_open_calls(struct shared_visit *visit, uint32_t id,
			     const struct section_task *task)
{
	struct carried_call *calls = carry(visit, id, task->stack.depth);

	for (uint32_t i = 0; i < task->stack.depth; i++) {
		const struct frame *frame = &task->stack.frames[i];

		if (i < task->inherited)
			sums_add(&calls[i].sums, &frame->sums);
		else
			calls[i] = (struct carried_call){ frame->sums, frame->start, frame->origin,
							  true };
	}
}

static void join_share(struct shared_visit *visit, struct section_reader *reader, size_t share)
{
	pthread_mutex_lock(&visit->lock);
	while (visit->joined != share)
		pthread_cond_wait(&visit->joined_more, &visit->lock);
	pthread_mutex_unlock(&visit->lock);

	vector_for_each(call, &reader->border)
		join_border_call(visit, reader, call);
	map_for_each(entry, &reader->tasks)
		if (((const struct section_task *)entry->pointer)->stack.depth)
			carry_open_calls(visit, entry->key, entry->pointer);

	pthread_mutex_lock(&visit->lock);
	visit->joined++;
	pthread_cond_broadcast(&visit->joined_more);
	pthread_mutex_unlock(&visit->lock);
	section_reader_reset(reader);
}

static void read_share(const struct worker *worker, struct section_reader *reader, size_t share)
{
	const struct shared_visit *visit = worker->visit;
	const struct store *store = visit->selection->store;
	size_t end = visit->starts.items[share + 1];
	struct restart restart = restart_at(store, 0);
	bool is_resuming = true;

	/* Later sections too must not count a wait from before the start of a ring's excerpt. */
	restart.is_here = !share;
	for (size_t index = visit->starts.items[share]; index < end; index++) {
		bool is_checkpoint = store->blocks.items[index].header.kind == CHUNK_CHECKPOINT;

		is_resuming &= is_checkpoint;
		if (is_resuming || !is_checkpoint)
			section_reader_block(reader, index, &restart);
		if (!worker->number)
			report_progress(visit->selection, index, store->blocks.count);
	}
	if (end == store->blocks.count)
		section_reader_cut(reader, store_cut_before(store, end));
}

static void *work(void *argument)
{
	const struct worker *worker = argument;
	struct shared_visit *visit = worker->visit;
	struct section_reader reader;

	section_reader_init(&reader, visit->selection, visit->visitor, worker->number);
	for (;;) {
		pthread_mutex_lock(&visit->lock);

		size_t share = visit->taken++;

		pthread_mutex_unlock(&visit->lock);
		if (share + 1 >= visit->starts.count)
			break;
		read_share(worker, &reader, share);
		join_share(visit, &reader, share);
	}
	section_reader_free(&reader);
	return NULL;
}

static void visit_sections(const struct selection *selection, const struct call_visitor *visitor)
{
	const struct store *store = selection->store;
	struct shared_visit visit = { selection, visitor, .lock = PTHREAD_MUTEX_INITIALIZER,
				      .joined_more = PTHREAD_COND_INITIALIZER };
	struct worker workers[MAX_WORKERS] = { { .visit = &visit } };
	size_t count = 1;

	for (size_t index = 0; index < store->blocks.count; index++)
		if (!index || (visitor->workers > 1 &&
			       store->blocks.items[index].header.flags & CHUNK_SECTION))
			vector_push(&visit.starts, index);
	vector_push(&visit.starts, store->blocks.count);
	for (; count < MIN(visitor->workers, MAX_WORKERS); count++) {
		workers[count] = (struct worker){ .visit = &visit, .number = count };
		if (pthread_create(&workers[count].thread, NULL, work, &workers[count]))
			break;
	}
	work(&workers[0]);
	while (--count)
		pthread_join(workers[count].thread, NULL);
	map_for_each(entry, &visit.carried)
		drop_carried(entry->pointer);
	map_free(&visit.carried);
	vector_free(&visit.starts);
}

static void visit_by_walking(const struct selection *selection, const struct call_visitor *visitor)
{
	struct trace_walk *walk =
		walk_begin(selection, &(struct walk_options){ .hidden_events = visitor->event,
							      .samples = visitor->sample,
							      .causes = visitor->wants_causes });
	struct map open_calls = { 0 }; /* by task and function */
	void *state = visitor->states[0];

	for (const struct step *step; (step = trace_walk_next(walk));) {
		struct call call = step->call;
		uint64_t key = (uint64_t)call.task << 32 | namesake(visitor, call.function);
		uint64_t open = map_get(&open_calls, key);

		if (step->kind == STEP_ENTRY) {
			map_put(&open_calls, key, open + 1);
			if (visitor->place)
				trace_walk_set_place(
					walk, visitor->place(state, call.place, call.function));
		} else if (step->kind == STEP_EXIT) {
			map_put(&open_calls, key, open - 1);
			call.is_outermost = open == 1;
			visitor->call(state, &call);
		} else if (step->event.kind == EVENT_SAMPLE && visitor->sample) {
			visitor->sample(state, step->task, call.function, &step->event.sample);
		} else if (visitor->event) {
			visitor->event(state, step->task, &step->event);
			if (step->depth && step->event.kind == EVENT_WAIT &&
			    visitor->wait_in_call && !is_taken_out(selection->costs, &step->event))
				visitor->wait_in_call(state, &step->event.wait,
						      idle_within(&step->event, selection->range));
		}
	}
	map_free(&open_calls);
	trace_walk_end(walk);
}

/* Sections can be read apart only if none has a gap, which is cheap to find out beforehand. */
static bool has_no_gaps(struct store *store)
{
	struct stream_reader reader = { 0 };

	vector_for_each(block, &store->blocks) {
		stream_reader_start(&reader, store, &block->header);
		for (int stream = 0; stream < BLOCK_STREAMS && !store->has_gaps; stream++)
			stream_verify(&reader);
	}
	stream_reader_free(&reader);
	return !store->has_gaps;
}

static bool needs_a_walk(const struct selection *selection)
{
	return selection->chosen_tasks || selection->tests_values || !is_all_time(selection->range);
}

size_t visit_worker_count(const struct selection *selection)
{
	size_t sections = 0;
	cpu_set_t cores;

	vector_for_each(block, &selection->store->blocks)
		sections += !!(block->header.flags & CHUNK_SECTION);
	if (needs_a_walk(selection) || sched_getaffinity(0, sizeof(cores), &cores) < 0)
		return 1;

	size_t worth = MIN(sections, selection->store->calls / CALLS_PER_WORKER);

	return MAX(1, MIN(MIN((size_t)CPU_COUNT(&cores), MAX_WORKERS), worth));
}

void visit_calls(const struct selection *selection, const struct call_visitor *visitor)
{
	if (needs_a_walk(selection) || !has_no_gaps(selection->store)) {
		visit_by_walking(selection, visitor);
		return;
	}
	/* Workers may only read the verdicts. */
	while (selection->verdicts && selection->verdicts->decide_more)
		selection->verdicts->decide_more(selection->verdicts);
	visit_sections(selection, visitor);
}
