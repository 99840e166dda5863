/* Shares a trace's sections among workers, and joins up the calls that span them. */
#include <sched.h>

#include "utils/trace/read/section_reader.h"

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
	struct trace *trace;
	const struct lens *lens;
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

static void join_border_call(struct shared_visit *visit, struct tally *tally,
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
		tally_finish_call(tally, call,
				  call->parent_level ? &calls[call->parent_level - 1].sums
						     : &tally->root.sums);
	if (call->level == 1) {
		drop_carried(map_get_pointer(&visit->carried, call->task));
		map_remove(&visit->carried, call->task);
	}
}

static void carry_open_calls(struct shared_visit *visit, uint32_t id,
			     const struct tallied_task *task)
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

static void join_share(struct shared_visit *visit, struct tally *tally, size_t share)
{
	pthread_mutex_lock(&visit->lock);
	while (visit->joined != share)
		pthread_cond_wait(&visit->joined_more, &visit->lock);
	pthread_mutex_unlock(&visit->lock);

	vector_for_each(call, &tally->border)
		join_border_call(visit, tally, call);
	map_for_each(entry, &tally->tasks)
		if (((const struct tallied_task *)entry->pointer)->stack.depth)
			carry_open_calls(visit, entry->key, entry->pointer);

	pthread_mutex_lock(&visit->lock);
	visit->joined++;
	pthread_cond_broadcast(&visit->joined_more);
	pthread_mutex_unlock(&visit->lock);
	tally_reset(tally);
}

static void tally_share(const struct worker *worker, struct tally *tally, size_t share)
{
	const struct shared_visit *visit = worker->visit;
	const struct store *store = &visit->lens->source->store;
	size_t end = visit->starts.items[share + 1];
	struct restart restart = restart_at(store, 0);
	bool is_resuming = true;

	/* Later sections too must not count a wait from before the start of a ring's excerpt. */
	restart.is_here = !share;
	for (size_t index = visit->starts.items[share]; index < end; index++) {
		bool is_checkpoint = store->blocks.items[index].header.kind == CHUNK_CHECKPOINT;

		is_resuming &= is_checkpoint;
		if (is_resuming || !is_checkpoint)
			tally_block(tally, index, &restart);
		if (!worker->number)
			trace_report_progress(visit->trace, index, store->blocks.count);
	}
	if (end == store->blocks.count)
		tally_cut(tally, store_cut_before(store, end));
}

static void *work(void *argument)
{
	const struct worker *worker = argument;
	struct shared_visit *visit = worker->visit;
	struct tally tally;

	tally_init(&tally, visit->trace, visit->lens, visit->visitor, worker->number);
	for (;;) {
		pthread_mutex_lock(&visit->lock);

		size_t share = visit->taken++;

		pthread_mutex_unlock(&visit->lock);
		if (share + 1 >= visit->starts.count)
			break;
		tally_share(worker, &tally, share);
		join_share(visit, &tally, share);
	}
	tally_free(&tally);
	return NULL;
}

static void visit_sections(struct trace *trace, const struct lens *lens,
			   const struct call_visitor *visitor)
{
	const struct store *store = &lens->source->store;
	struct shared_visit visit = { trace, lens, visitor, .lock = PTHREAD_MUTEX_INITIALIZER,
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

static void visit_by_walking(struct trace *trace, const struct call_visitor *visitor)
{
	struct trace_walk *walk =
		trace_walk_begin(trace, &(struct walk_options){ .hidden_events = visitor->event });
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
		} else if (visitor->event) {
			visitor->event(state, step->task, &step->event);
			if (step->depth && step->event.kind == EVENT_WAIT && visitor->wait_in_call)
				visitor->wait_in_call(state, step->event.wait.reason,
						      idle_within(&step->event, trace->range));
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

static bool needs_a_walk(const struct trace *trace)
{
	return trace->selects_tasks || trace->filter->test || trace->range.from ||
	       trace->range.to != UINT64_MAX;
}

size_t trace_worker_count(const struct trace *trace)
{
	size_t sections = 0;
	cpu_set_t cores;

	vector_for_each(block, &trace->stored.store.blocks)
		sections += !!(block->header.flags & CHUNK_SECTION);
	if (needs_a_walk(trace) || sched_getaffinity(0, sizeof(cores), &cores) < 0)
		return 1;

	size_t worth = MIN(sections, trace->summary.calls / CALLS_PER_WORKER);

	return MAX(1, MIN(MIN((size_t)CPU_COUNT(&cores), MAX_WORKERS), worth));
}

void trace_visit_calls(struct trace *trace, const struct call_visitor *visitor)
{
	const struct lens *lens = trace_lens(trace, false);

	if (!needs_a_walk(trace) && has_no_gaps(&lens->source->store))
		visit_sections(trace, lens, visitor);
	else
		visit_by_walking(trace, visitor);
}
