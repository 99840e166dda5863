/* Remembers who set a timer or made an HTTP request, until another goroutine acts on that. */
#pragma once

#include "utils/recording/calls/registry.h"

struct cause {
	uint64_t time;
	uint32_t task, function;
	bool is_inside; /* of -F */
};

void cause_remember(struct task_registry *registry, struct task *task,
		    const struct stamped_note *note);

void causes_forget(struct process *process);

/* Of a timer or a connection. All zeros if it is not known. */
struct cause cause_of(const struct process *process, uint64_t object);
