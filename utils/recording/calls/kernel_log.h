/* What the kernel has said of one thread, until it is written in its place among the calls. */
#pragma once

#include "utils/recording/process/cpu_quota.h"
#include "utils/recording/process/perf_source.h"
#include "utils/trace/write/writer.h"

/* A time that the thread was switched out, or a sample. */
struct log_item {
	enum thread_moment_kind kind;
	bool is_throttled;
	uint64_t start, end; /* `end` is 0 until it is known; a sample's is its start */
	uint64_t pc;	     /* of a sample */
	uint64_t held;	     /* the part of a preemption in which the recorder had the processor */
};

struct thread_notice {
	uint64_t time;
	uint32_t tid, text;
};

typedef VECTOR(struct thread_notice) notice_list;

struct kernel_log {
	VECTOR(struct log_item) items;
	size_t next;
	notice_list notices;  /* of its start, name and end */
	uint64_t next_sample; /* when one is due at the latest; 0 while it is switched out */
	struct thread_moment last_switch;
	bool sees_switches;
};

struct kernel_news {
	const struct perf_source *source;
	const struct cpu_quota *quota;
	uint8_t wanted_events; /* the set that -E asks for */
};

/* Sorts what the source has read into the logs. `early` keeps the notices that have no log yet. */
void kernel_logs_fill(const struct map *logs_by_tid, struct kernel_news news, notice_list *early,
		      struct trace_writer *writer);

static inline bool is_sample(const struct log_item *item)
{
	return item->kind >= MOMENT_SAMPLED;
}

static inline const struct log_item *kernel_log_next(const struct kernel_log *log)
{
	return log->next < log->items.count ? &log->items.items[log->next] : NULL;
}

/* Its middle, since the kernel's clock and the stamps may differ by a little. */
static inline uint64_t log_item_due(const struct log_item *item)
{
	return item && item->end ? item->start + (item->end - item->start) / 2 : UINT64_MAX;
}

/* The next item or notice is to be written before the first record that is later than this. */
static inline uint64_t kernel_log_due(const struct kernel_log *log)
{
	return MIN(log_item_due(kernel_log_next(log)),
		   log->notices.count ? log->notices.items[0].time : UINT64_MAX);
}

/* Forgets the items that are due by `time`. */
void kernel_log_skip(struct kernel_log *log, uint64_t time);
void kernel_log_free(struct kernel_log *log);
