/* What each task did: its calls, its time by state, and where it stood when the trace ended. */
#pragma once

#include "utils/trace/read/reader.h"

struct task_stats {
	uint64_t calls;
	uint64_t call_time;	/* in calls that are shown */
	uint64_t call_running;	/* the part of it not spent idle */
	uint64_t cost, stalled; /* tracer's: what was taken out of those calls; and its stalls */
	struct idle_time idle;	/* in calls or not, within the selected period */
	/* Its open calls: a run of task_table.open_calls, outermost first. */
	uint32_t first_open, open_count;
	uint32_t last_wait;	 /* 1 + an index in task_table.last_waits, or 0 */
	uint32_t first_function; /* of an outermost call, or 0 */
};

struct unfinished_call {
	uint32_t task, depth, function;
};

typedef VECTOR(struct unfinished_call) open_call_list;

/* By task, and within one from the outermost. */
void open_calls_sort(open_call_list *calls);

/* A wait that had not ended. */
struct last_wait {
	struct wait_info wait;
	uint64_t start;
	uint32_t task;
};

struct task_stats_table {
	struct task_stats *tasks; /* by id */
	open_call_list open_calls;
	VECTOR(struct last_wait) last_waits;
	uint64_t from, to; /* the selected period */
	bool has_waits;
};

void task_table_build(struct task_stats_table *table, struct trace *trace);
void task_table_free(struct task_stats_table *table);

/* All zeros if the task was in none. */
const struct wait_info *task_last_wait(const struct task_stats_table *table, uint32_t task);

static inline uint64_t task_lifetime(const struct trace_task *task)
{
	return task->end - MIN(task->end, task->info.start);
}

/* In calls or not, within the selected period, and without tracer's cost. */
uint64_t task_running_time(const struct task_stats_table *table, const struct trace_task *task);
