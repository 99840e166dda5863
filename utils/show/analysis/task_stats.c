/* What each task did: its calls, its time by state, and where it stood when the trace ended. */
#include "utils/show/analysis/task_stats.h"

#include "utils/show/analysis/visit.h"
#include "utils/show/analysis/waits.h"

/* Workers may share a task, so each keeps sums for its current one and adds them atomically. */
struct worker {
	struct task_stats_table own; /* but `tasks` is the shared array */
	uint32_t task;
	struct task_stats sums;
};

/* Relaxed: nothing reads the sums until the workers have been joined. */
#define ADD_SHARED(sum, more) __atomic_fetch_add(&(sum), more, __ATOMIC_RELAXED)

static void switch_task(struct worker *worker, uint32_t task)
{
	struct task_stats *shared = &worker->own.tasks[worker->task];
	const struct task_stats *sums = &worker->sums;

	ADD_SHARED(shared->calls, sums->calls);
	ADD_SHARED(shared->call_time, sums->call_time);
	ADD_SHARED(shared->call_running, sums->call_running);
	ADD_SHARED(shared->cost, sums->cost);
	ADD_SHARED(shared->stalled, sums->stalled);
	ADD_SHARED(shared->idle.waiting, sums->idle.waiting);
	ADD_SHARED(shared->idle.runnable, sums->idle.runnable);
	if (sums->first_function)
		__atomic_compare_exchange_n(&shared->first_function, &(uint32_t){ 0 },
					    sums->first_function, false, __ATOMIC_RELAXED,
					    __ATOMIC_RELAXED);
	worker->sums = (struct task_stats){ 0 };
	worker->task = task;
}

static void start_worker(void *context, void *state)
{
	((struct worker *)state)->own = *(const struct task_stats_table *)context;
}

static void visit_call(void *state, const struct call *call)
{
	struct worker *worker = state;

	if (unlikely(call->task != worker->task))
		switch_task(worker, call->task);
	worker->sums.calls += counts_as_call(call);
	if (!call->depth) {
		worker->sums.call_time += call->total;
		worker->sums.cost += call->total_cost;
		worker->sums.call_running += running_time(call->total, call->total_idle);
		if (!worker->sums.first_function)
			worker->sums.first_function = call->function;
	}
	if (unlikely(call->exit == EXIT_OPEN))
		vector_push(&worker->own.open_calls,
			    (struct unfinished_call){ call->task, call->depth, call->function });
}

static void visit_event(void *state, uint32_t task, const struct task_event *event)
{
	struct worker *worker = state;
	const struct wait_info *wait = &event->wait;
	uint64_t from = worker->own.from, to = worker->own.to;

	if (event->kind != EVENT_WAIT)
		return;
	if (task != worker->task)
		switch_task(worker, task);
	worker->own.has_waits |= !is_stall(event);
	if (is_stall(event))
		worker->sums.stalled += overlap(wait_start(event), event->time, from, to);
	worker->sums.idle.waiting += overlap(wait_start(event), wait_woken(event), from, to);
	worker->sums.idle.runnable += overlap(wait_woken(event), event->time, from, to);
	if (wait->unfinished && (!wait->runnable || (wait->began_earlier && !wait->blocked)))
		vector_push(&worker->own.last_waits,
			    (struct last_wait){ *wait, wait_start(event), task });
}

static void merge_worker(void *context, void *state)
{
	struct task_stats_table *table = context;
	struct worker *worker = state;

	switch_task(worker, 0);
	table->has_waits |= worker->own.has_waits;
	vector_for_each(call, &worker->own.open_calls)
		vector_push(&table->open_calls, *call);
	vector_free(&worker->own.open_calls);
	vector_for_each(wait, &worker->own.last_waits) {
		vector_push(&table->last_waits, *wait);
		table->tasks[wait->task].last_wait = (uint32_t)table->last_waits.count;
	}
	vector_free(&worker->own.last_waits);
}

static int compare_open_calls(const void *left, const void *right)
{
	const struct unfinished_call *a = left, *b = right;

	return a->task != b->task ? COMPARE(a->task, b->task) : COMPARE(a->depth, b->depth);
}

void open_calls_sort(open_call_list *calls)
{
	vector_sort(calls, compare_open_calls);
}

void task_table_build(struct task_stats_table *table, struct trace *trace)
{
	*table = (struct task_stats_table){
		.tasks = xcalloc((size_t)trace_summary(trace)->tasks + 1, sizeof(*table->tasks)),
	};
	trace_selected_period(trace, &table->from, &table->to);
	visit_trace(trace, &(struct visit){ .state_size = sizeof(struct worker),
					    .context = table,
					    .start = start_worker,
					    .call = visit_call,
					    .event = visit_event,
					    .merge = merge_worker });
	/* A stall that was taken out is no wait any more. */
	for (size_t id = 1; id <= trace_summary(trace)->tasks; id++)
		table->tasks[id].idle.waiting -=
			MIN(table->tasks[id].cost, table->tasks[id].stalled);
	open_calls_sort(&table->open_calls);
	for (size_t i = 0; i < table->open_calls.count; i++) {
		struct task_stats *task = &table->tasks[table->open_calls.items[i].task];

		if (!task->open_count++)
			task->first_open = (uint32_t)i;
	}
}

void task_table_free(struct task_stats_table *table)
{
	free(table->tasks);
	vector_free(&table->open_calls);
	vector_free(&table->last_waits);
}

const struct wait_info *task_last_wait(const struct task_stats_table *table, uint32_t task)
{
	static const struct wait_info none;
	uint32_t number = table->tasks[task].last_wait;

	return number ? &table->last_waits.items[number - 1].wait : &none;
}

uint64_t task_running_time(const struct task_stats_table *table, const struct trace_task *task)
{
	const struct task_stats *stats = &table->tasks[task->id];
	uint64_t life = overlap(task->info.start, task->end, table->from, table->to);

	return running_time(life - MIN(stats->cost, life), stats->idle);
}
