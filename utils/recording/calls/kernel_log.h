/* What the kernel has said of one thread, until it is written in its place among the calls. */
#pragma once

#include "utils/recording/calls/task.h"
#include "utils/recording/process/switches.h"

struct thread_wait {
	uint64_t start, end; /* `end` is 0 until it is known */
	bool is_preemption;
};

struct thread_notice {
	uint64_t time;
	uint32_t tid, text;
};

typedef VECTOR(struct thread_notice) notice_list;

struct kernel_log {
	VECTOR(struct thread_wait) waits;
	size_t next_wait;
	notice_list notices;  /* of its start, name and end */
	uint32_t wait_reason; /* a text */
};

/* Sorts what the source has read into the logs. `early` keeps the notices that have no log yet. */
void kernel_logs_fill(const struct map *logs_by_tid, const struct switch_source *source,
		      uint8_t wanted_events, notice_list *early, struct trace_writer *writer);

/* The next item is to be written before the first record that is later than this. */
uint64_t kernel_log_due(const struct kernel_log *log);

/* Each writes what is due by `time` to the task, which may be NULL. */
void kernel_log_write(struct kernel_log *log, struct task *task, uint64_t time);
void kernel_log_finish(struct kernel_log *log, struct task *task, uint64_t time);

/* Forgets the waits that are due by `time`. */
void kernel_log_skip(struct kernel_log *log, uint64_t time);
