/* Takes any note of a thread: whatever the agent says that is not a call's entry or exit. */
#pragma once

#include "utils/recording/calls/registry.h"

void take_note(struct task_registry *registry, struct thread *thread,
	       const struct stamped_note *note);
