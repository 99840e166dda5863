/* Gives each task a thread id of its own. */
#include "utils/show/export/thread_ids.h"

#include "utils/show/text/view.h"

#define FIRST_SPARE_ID 1000000000

enum holder {
	NOBODY,
	KEPT_FOR_MAIN_THREAD,
	A_TASK,
};

uint32_t thread_id_take_spare(struct thread_ids *ids)
{
	return FIRST_SPARE_ID + ids->spares++;
}

uint32_t thread_id_take(struct thread_ids *ids, struct trace *trace, uint32_t task)
{
	const struct trace_task *known = trace_task(trace, task);
	uint64_t number = task_number(known);
	bool is_main_thread = known->info.kind == TASK_THREAD && number == known->pid;

	if (!ids->taken.count)
		for (size_t id = 1; id <= trace_summary(trace)->processes; id++)
			map_put(&ids->taken, trace_process(trace, id)->pid, KEPT_FOR_MAIN_THREAD);
	if (!number || number >= FIRST_SPARE_ID || known->info.kind == TASK_CONTEXT ||
	    map_get(&ids->taken, number) != (is_main_thread ? KEPT_FOR_MAIN_THREAD : NOBODY))
		return thread_id_take_spare(ids);
	map_put(&ids->taken, number, A_TASK);
	return (uint32_t)number;
}

void thread_ids_free(struct thread_ids *ids)
{
	map_free(&ids->taken);
}
