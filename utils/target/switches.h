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

struct switch_source {
	VECTOR(int) descriptors;
	VECTOR(void *) rings; /* one for each processor */
	VECTOR(struct context_switch) switches;
	uint64_t lost;
};

/* False, with nothing left open, where the kernel does not allow it. */
bool switches_open(struct switch_source *source, pid_t pid);

/* Leaves the new ones in source->switches, by time. */
void switches_read(struct switch_source *source);
void switches_close(struct switch_source *source);
