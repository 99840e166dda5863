/*
 * The locks that were stuck when a trace ended, and the deadlocks among them. Go's locks do not
 * record their holder, so that is known only by evidence.
 */
#pragma once

#include "utils/base/map.h"
#include "utils/show/analysis/task_stats.h"

enum holder_evidence {
	HOLDER_UNKNOWN,
	HOLDER_DEFERRED_UNLOCK,
	HOLDER_WOKEN_LAST, /* while others waited on, of whom an Unlock would have woken one */
};

struct stuck_lock {
	uint32_t first_waiter, waiters; /* that which has waited longest, and how many do */
	uint32_t holder;
	enum holder_evidence evidence;
	uint32_t next;	 /* the number of the stuck lock that its holder waits for, or 0 */
	uint32_t cycle;	 /* the number of the first lock of the cycle that it is part of, or 0 */
	bool is_suspect; /* it may be part of a cycle that cannot be traced */
};

struct stuck_locks {
	VECTOR(struct stuck_lock) locks; /* numbered from 1 */
	struct map lock_of_waiter;	 /* by task */
};

void stuck_locks_find(struct stuck_locks *stuck, struct trace *trace,
		      const struct task_stats_table *tasks);
void stuck_locks_free(struct stuck_locks *stuck);

/* The one that the task waits for, or NULL. */
const struct stuck_lock *stuck_lock_of(const struct stuck_locks *stuck, uint32_t task);
