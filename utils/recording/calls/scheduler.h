/* Takes the notes that the hooks in Go's scheduler write. */
#pragma once

#include "utils/recording/calls/registry.h"

void take_scheduler_note(struct task_registry *registry, struct thread *thread,
			 const struct stamped_note *note);
