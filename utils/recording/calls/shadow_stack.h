/* A task's open calls, as its records show them. Each that begins or ends goes to the writer. */
#pragma once

#include "utils/recording/calls/sites.h"
#include "utils/recording/calls/task.h"
#include "utils/recording/calls/timeline.h"

/* What the shadow stacks of all tasks share. */
struct shadow_stacks {
	struct site_table sites;
	const char *incident;	   /* the latest thing that is worth a snapshot, or NULL */
	bool has_unexplained_ends; /* of calls: by neither a return, a jump nor a hook */
};

/* Takes an entry, an exit or a tail jump. */
void calls_take(struct shadow_stacks *stacks, struct task *task, uint64_t time, uint64_t word,
		struct bytes values);

/*
 * In quick_calls.c: the same for several ordinary records, none of them later than `latest`.
 * Returns the first that it did not take. Without a timeline they are untimed.
 */
const struct record *calls_take_quickly(struct site_table *sites, struct task *task,
					const struct timeline *timeline, const struct record *next,
					const struct record *end, uint64_t latest);

void calls_unwind(struct shadow_stacks *stacks, struct task *task, uint64_t time, uint64_t low,
		  uint64_t high);
void calls_land_when_due(struct shadow_stacks *stacks, struct task *task, uint64_t time);
void calls_mark_dropped(struct shadow_stacks *stacks, struct task *task);
void calls_leave_all(struct shadow_stacks *stacks, struct task *task, uint64_t time,
		     enum call_exit how);
void calls_adopt(struct shadow_stacks *stacks, struct task *task, const frame_list *frames,
		 enum call_origin origin);
uint32_t innermost_function(struct site_table *sites, const struct task *task);
