/* Puts the goroutines that were there when tracer came into the trace, as they stood. */
#pragma once

#include "utils/recording/calls/registry.h"
#include "utils/recording/install/census.h"

/* Begins a task for each, in the process that this returns. */
struct process *residents_begin(struct task_registry *registry, const struct image *image,
				const struct census *census);

/* Puts each task into its wait. With `even_running`, one that runs gets a wait named so. */
void residents_begin_waits(struct task_registry *registry, struct process *process,
			   const struct census *census, bool even_running);

/* The channel or the lock, or 0. */
uint64_t resident_wait_object(const struct resident *resident);
