/* Nothing tells when a timer or a connection is dropped, but the heap soon uses its address again.
 */
#include "utils/recording/calls/causes.h"

#define MAX_CAUSES 500000

void causes_forget(struct process *process)
{
	map_for_each(entry, &process->causes)
		free(entry->pointer);
	map_free(&process->causes);
}

void cause_remember(struct task_registry *registry, struct task *task,
		    const struct stamped_note *note)
{
	struct map *causes = &task->process->causes;
	struct cause *cause = map_get_pointer(causes, note->note.b);

	if (!cause && causes->count == MAX_CAUSES) {
		causes_forget(task->process);
		if (!registry->has_forgotten_causes)
			trace_add_caveat(registry->calls.sites.writer,
					 "with over 500,000 timers and connections, some callbacks "
					 "and requests have no origin");
		registry->has_forgotten_causes = true;
	}
	if (!cause)
		map_put_pointer(causes, note->note.b, cause = xmalloc(sizeof(*cause)));
	*cause = (struct cause){ MAX(note->time, task->last_time), task_writer_id(task->writer),
				 innermost_function(&registry->calls.sites, task),
				 task_is_inside(task->writer) };
}

struct cause cause_of(const struct process *process, uint64_t object)
{
	const struct cause *cause = map_get_pointer(&process->causes, object);

	return cause ? *cause : (struct cause){ 0 };
}
