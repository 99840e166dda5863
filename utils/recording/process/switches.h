/* The kernel's context switches of a process and its descendants, through perf_event. */
#pragma once

#include <stdbool.h>
#include <stdint.h>
#include <sys/types.h>

#include "utils/base/vector.h"

struct context_switch {
	uint64_t time;
	uint32_t tid;
	bool is_out, is_preemption;
};

enum task_change_kind {
	TASK_BEGAN,
	TASK_ENDED,
	TASK_RENAMED,
};

#define TASK_NAME_SIZE 16

struct task_change {
	uint64_t time;
	uint32_t tid;
	enum task_change_kind kind;
	char name[TASK_NAME_SIZE];
};

#define SWITCHES_REFUSED "perf_event is not allowed; see kernel.perf_event_paranoid"

struct switch_source {
	bool wants_task_changes; /* set before it is opened */
	VECTOR(int) descriptors;
	VECTOR(void *) rings; /* one for each processor */
	VECTOR(struct context_switch) switches;
	VECTOR(struct task_change) task_changes;
	uint64_t lost;
};

/* False, with nothing left open, where the kernel does not allow it. */
bool switches_open(struct switch_source *source, pid_t pid);

bool switches_are_allowed(void);

/* Leaves the new ones in source->switches and source->task_changes, by time. */
void switches_read(struct switch_source *source);
void switches_close(struct switch_source *source);
