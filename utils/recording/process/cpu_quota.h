/* When the CPU quota of a process's cgroup, or of one above it, held the process back. */
#pragma once

#include <stdbool.h>
#include <stdint.h>
#include <sys/types.h>

#include "utils/base/vector.h"

#define REMEMBERED_THROTTLINGS 64

struct limited_group {
	int statistics;
	uint64_t count, time; /* of its throttlings, as last read */
};

struct throttling {
	uint64_t seen_at, time;
};

/* All zeros is one that knows of no quota. */
struct cpu_quota {
	VECTOR(struct limited_group) groups;
	uint64_t next_search, next_reading;
	uint64_t count, time; /* since tracer first looked; the time is summed over processors */
	struct throttling latest[REMEMBERED_THROTTLINGS];
	size_t throttlings;
};

/* Cheap enough for every round. `is_urgent` reads even if it has only just done so. */
void cpu_quota_read(struct cpu_quota *quota, pid_t pid, uint64_t now, bool is_urgent);

/* For a thread that could have run from `start` until `end`, which is before the last reading. */
bool cpu_quota_explains(const struct cpu_quota *quota, uint64_t start, uint64_t end);
void cpu_quota_close(struct cpu_quota *quota);
