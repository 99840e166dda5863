/* The durations of chosen functions' calls, by function or by function and task. */
#include "utils/show/analysis/latency.h"

#include "utils/show/analysis/visit.h"

struct gathering {
	struct latency_table *table;
	struct names *names;
	const bool *wanted;
	bool by_task;
};

struct worker {
	const struct gathering *gathering;
	struct latency_table table;
	struct latency *last;
};

/* Adds the row if it is new. The pointer lasts until the next is added. */
static struct latency *latency_row(struct latency_table *table, uint32_t function, uint32_t task)
{
	uint64_t key = (uint64_t)task << 32 | function, number = map_get(&table->numbers, key);

	if (!number) {
		vector_push(&table->rows, (struct latency){ .function = function, .task = task });
		number = table->rows.count;
		map_put(&table->numbers, key, number);
	}
	return &table->rows.items[number - 1];
}

static void start_worker(void *context, void *state)
{
	((struct worker *)state)->gathering = context;
}

static void visit_call(void *state, const struct call *call)
{
	struct worker *worker = state;
	uint32_t task = worker->gathering->by_task ? call->task : 0;

	if (!worker->gathering->wanted[call->function] || !counts_as_call(call))
		return;
	if (!worker->last || worker->last->function != call->function || worker->last->task != task)
		worker->last = latency_row(&worker->table, call->function, task);
	if (!has_known_duration(call)) {
		worker->last->cut_short++;
		return;
	}
	histogram_add(&worker->last->durations, call_duration(call));
	worker->last->cost += call->total_cost;
}

static void merge_worker(void *context, void *state)
{
	const struct gathering *gathering = context;
	struct worker *worker = state;

	vector_for_each(from, &worker->table.rows) {
		struct latency *into = latency_row(
			gathering->table, names_representative(gathering->names, from->function),
			from->task);

		histogram_merge(&into->durations, &from->durations);
		histogram_free(&from->durations);
		into->cost += from->cost;
		into->cut_short += from->cut_short;
	}
	latency_table_free(&worker->table);
}

void latency_table_build(struct latency_table *table, struct trace *trace, struct names *names,
			 const bool *wanted, bool by_task)
{
	*table = (struct latency_table){ 0 };
	visit_trace(trace, &(struct visit){
				   .state_size = sizeof(struct worker),
				   .context = &(struct gathering){ table, names, wanted, by_task },
				   .start = start_worker,
				   .call = visit_call,
				   .merge = merge_worker,
			   });
}

void latency_table_free(struct latency_table *table)
{
	vector_for_each(row, &table->rows)
		histogram_free(&row->durations);
	vector_free(&table->rows);
	map_free(&table->numbers);
}
