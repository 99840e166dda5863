/*
 * One run of a program, or of a test, as it is compared with another. A first reading sums up each
 * task. A second keeps the calls of those tasks that have no equal, from where they begin to
 * differ.
 */
#pragma once

#include "utils/base/map.h"
#include "utils/trace/read/reader.h"

/* The second reading keeps so many calls. */
enum {
	MAX_OUTLINED_CALLS = 750000
};

enum outlined_flag {
	OUTLINED_OPEN = 1 << 0,		/* it had not returned when the run ended */
	OUTLINED_CUT = 1 << 1,		/* its callees are not all known */
	OUTLINED_TELLING = 1 << 2,	/* it has a result that is not nil */
	OUTLINED_SYNCHRONISED = 1 << 3, /* by its end, its task had heard from another */
	OUTLINED_POOLED = 1 << 4,	/* other tasks were started in the same way as its own */
	OUTLINED_TRADED = 1 << 5,	/* it did work that the other run left to another task */
};

/* A call, or the root of a task. Links are indexes, and 0 is none. */
struct outlined_call {
	uint64_t name, args, results;
	uint64_t whole;	  /* of those and of its callees, in order */
	uint64_t context; /* of how its task was started, and of its callers' names */
	uint64_t duration;
	uint64_t number; /* among the calls of its task, from 1; 0 for a root */
	uint32_t task;
	uint32_t parent, first_child, next_sibling;
	uint32_t entered, left; /* places in the order of time */
	uint32_t twin;		/* in the other run */
	uint32_t flags;
};

struct outlined_task {
	uint32_t id;
	uint64_t site;	     /* how it was started */
	uint64_t first_args; /* of its first call that has any */
	uint64_t whole, steps;
	VECTOR(uint64_t) marks; /* `whole` as it was after each so many steps */
	/* Set before the second reading. */
	bool is_wanted, is_pooled;
	uint64_t equal_marks;
	uint32_t root; /* set by it, unless there was no room */
	struct task_reading *reading;
};

struct run_outline {
	struct trace *trace;
	const bool *members;		      /* by task; NULL for all */
	bool has_values;		      /* that are to be compared */
	VECTOR(struct outlined_task *) tasks; /* that have calls, in the order of their first */
	struct map tasks_by_id;
	VECTOR(struct outlined_call) calls;
	bool is_cut;
};

void run_outline_sum_up(struct run_outline *run);
void run_outline_keep_calls(struct run_outline *run);
void run_outline_free(struct run_outline *run);

static inline uint64_t hash_pair(uint64_t first, uint64_t second)
{
	uint64_t mixed = (first ^ first >> 29) * UINT64_C(0x9e3779b97f4a7c15) + second + 1;

	return (mixed ^ mixed >> 32) * UINT64_C(0xd6e8feb86659fd93);
}
