/* What the kernel tells of a process and its descendants through perf_event. */
#pragma once

#include <stdbool.h>
#include <stdint.h>
#include <sys/types.h>

#include "utils/base/map.h"
#include "utils/recording/process/proc.h"

enum thread_moment_kind {
	MOMENT_SWITCHED_IN,
	MOMENT_BLOCKED,
	MOMENT_PREEMPTED,
	MOMENT_SAMPLED,
	MOMENT_SAMPLED_IN_KERNEL,
};

struct thread_moment {
	uint64_t time;
	uint32_t tid;
	enum thread_moment_kind kind;
	uint64_t pc; /* of a sample: in the program, even if the kernel was running */
	uint32_t processor;
	bool gives_way_to_tracer; /* of a preemption */
	uint64_t tracer_time;	  /* for which the recorder has run on that processor so far */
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

/* Nanoseconds from one thread being switched out until the next is in. */
#define LONGEST_SWITCH 50000

#define PERF_REFUSED "perf_event is not allowed; see kernel.perf_event_paranoid"

/* The records of one processor. */
struct perf_ring {
	void *memory;
	uint64_t tracer_time,
		tracer_since; /* the latter is 0 unless the recorder is running there */
};

/* Thread ids are those that the process itself sees. */
struct perf_source {
	/* Set before it is opened. */
	bool wants_switches, wants_task_changes;
	uint64_t sample_period; /* nanoseconds of processor time; 0 for no samples */

	const char *refusal; /* why it could not be opened */
	bool samples_kernel, is_foreign;
	uint32_t own_pid;
	VECTOR(int) descriptors;
	VECTOR(struct perf_ring) rings;
	struct map own_tids; /* by tracer's id for the thread */
	struct map heard;    /* the threads of which the kernel has told */
	VECTOR(struct thread_moment) moments;
	VECTOR(struct task_change) task_changes;
	uint64_t lost;
	bool was_throttled; /* the kernel has held samples back */
};

static inline bool perf_source_misses_no_sample(const struct perf_source *source)
{
	return source->wants_switches && source->samples_kernel && !source->lost &&
	       !source->was_throttled;
}

/* False, with nothing left open, where the kernel does not allow it. */
bool perf_source_open(struct perf_source *source, const id_list *pids);

bool perf_events_are_allowed(void);

/* The first event on a machine makes the kernel rewrite its scheduler, which takes milliseconds. */
void perf_events_warm_up_in_background(void);

/* Leaves the new ones in source->moments and source->task_changes, by time. */
void perf_source_read(struct perf_source *source);
void perf_source_close(struct perf_source *source);
