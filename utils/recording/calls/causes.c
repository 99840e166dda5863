/* Nothing tells when a timer is dropped, so a newer cause simply takes the slot of an older. */
#include "utils/recording/calls/causes.h"

#define SLOT_BITS 16

static struct cause *slot_of(const struct process *process, uint64_t object)
{
	return &process->causes[object * UINT64_C(0x9e3779b97f4a7c15) >> (64 - SLOT_BITS)];
}

void cause_remember(struct task_registry *registry, struct task *task,
		    const struct stamped_note *note)
{
	if (!task->process->causes)
		task->process->causes = xcalloc((size_t)1 << SLOT_BITS, sizeof(struct cause));
	*slot_of(task->process, note->note.b) = (struct cause){
		note->note.b, MAX(note->time, task->last_time), task_writer_id(task->writer),
		innermost_function(&registry->calls.sites, task), task_is_inside(task->writer)
	};
}

struct cause cause_of(const struct process *process, uint64_t object)
{
	return process->causes && slot_of(process, object)->object == object
		       ? *slot_of(process, object)
		       : (struct cause){ 0 };
}
