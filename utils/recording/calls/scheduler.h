/* Takes the notes that the hooks in Go's scheduler write. */
#pragma once

#include "utils/recording/calls/registry.h"

void take_scheduler_note(struct task_registry *registry, struct thread *thread,
			 const struct stamped_note *note);

/* Of one of the runtime's numbers. */
uint32_t text_of_wait_reason(struct task_registry *registry, struct process *process,
			     uint64_t reason);
