/* Gives each task the count of the records that were dropped from it. */
#pragma once

#include "utils/recording/calls/registry.h"

/* Whether a note like NOTE_SWITCH tells of any loss. */
static inline bool note_has_losses(const struct note *note)
{
	return note->b || note->c || (uint32_t)note->d;
}

void losses_take_note(struct task_registry *registry, struct task *task,
		      const struct stamped_note *note);

/* These take what no note will now tell. A thread's key is that of its origin. */
void losses_collect_thread(struct task_registry *registry, struct task *task, uint32_t key,
			   uint64_t time);
void losses_collect_process(struct task_registry *registry, struct process *process, uint64_t time);

/* After a round: ends the goroutines whose own end was dropped, which frees their counts' slots. */
void losses_collect_ended(struct task_registry *registry, uint64_t now);

/* Once every process has ended: adds what has no task to registry->lost. */
void losses_collect_rest(struct task_registry *registry);
