/*
 * Writes a trace. One thread drives a writer. Within a task, times never go back (the writer
 * clamps them); across tasks they come only roughly in order. After a write fails or the size
 * limit is reached, calls are counted as lost and what was written stays readable.
 */
#pragma once

#include "utils/base/buffer.h"
#include "utils/base/error.h"
#include "utils/trace/model/model.h"

struct filter;
struct trace_writer;
struct task_writer;
struct workers;

struct trace_writer_options {
	const char *directory;
	const struct filter *filter; /* applied while writing, or NULL */
	bool untimed;		     /* calls carry order, but no times */
	bool may_be_switched;	     /* by trace_writer_switch(); it needs a filter */
	uint64_t max_size;	     /* bytes on disk; 0 for no limit */
	uint64_t ring_size;	     /* if not 0, keep this much in memory for snapshots instead */
	struct workers *workers; /* that help to compress, or NULL; they must outlive the writer */
};

/* Renames an earlier trace to DIRECTORY.old; refuses a directory that is not a trace. */
struct trace_writer *trace_writer_create(const struct trace_writer_options *options,
					 struct error *error);

/* For importing. `memory` is whole once the writer has finished, which cannot fail. */
struct memory_trace;
struct trace_writer *trace_writer_create_in_memory(struct memory_trace *memory);

/*
 * Ends the remaining tasks as open at `time`, and frees the writer. A ring is saved in the
 * writer's own directory. False if a write failed or the size limit was reached: the trace
 * still opens, and the message counts the calls lost.
 */
bool trace_writer_finish(struct trace_writer *writer, uint64_t time, struct error *error);

/* For a program that never started: removes the new trace and puts the earlier one back. */
void trace_writer_discard(struct trace_writer *writer);

/* As a trace_on or trace_off trigger at `time`. It bears only on calls that are written later. */
void trace_writer_switch(struct trace_writer *writer, uint64_t time, bool on);

/* Has the calls that would begin what -F selects judged first. It needs such a filter. */
typedef bool selection_test(void *context, uint32_t function, struct bytes args);
void trace_writer_test_selection(struct trace_writer *writer, selection_test *test, void *context);

/* Puts what is buffered on disk, so that it survives the recorder. */
void trace_writer_flush(struct trace_writer *writer);

/* Saves the ring, with every live task's open calls, as a whole trace in `directory`. */
bool trace_writer_snapshot(struct trace_writer *writer, const char *directory, uint64_t time,
			   struct error *error);

/* Each copies its argument and returns the new id. Equal texts share one id. */
uint32_t trace_add_process(struct trace_writer *writer, const struct process_info *process);
uint32_t trace_add_function(struct trace_writer *writer, const struct function_info *function);
uint32_t trace_add_location(struct trace_writer *writer, const struct location_info *location);
uint32_t trace_add_text(struct trace_writer *writer, const char *text);
void trace_add_attachment(struct trace_writer *writer, enum attachment_kind kind, uint64_t key,
			  struct bytes bytes);
void trace_add_build_id(struct trace_writer *writer, const char *library, const char *id);

/* A line for `tracer info`, such as "cmdline" or "exit status". A later value replaces it. */
void trace_set_fact(struct trace_writer *writer, const char *key, const char *value);

/* A sentence on something lost or left untraced, which every view repeats. */
void trace_add_caveat(struct trace_writer *writer, const char *sentence);

/* One that a view repeats only if asked for one of `names`, each of which ends in a zero byte. */
void trace_add_gap(struct trace_writer *writer, const char *sentence, const struct buffer *names);

/* Unlike the rest, this may be called from one other thread, until the writer finishes. */
void trace_add_to_catalogue(struct trace_writer *writer, const char *name,
			    enum catalogue_status status, const char *detail);

struct task_writer *trace_begin_task(struct trace_writer *writer, const struct task_info *info);
uint32_t task_writer_id(const struct task_writer *task);

/* For --follow: a timer's task is followed if the one that set the timer was then inside -F. */
bool task_is_inside(const struct task_writer *task);
void task_follow(struct task_writer *task);

/*
 * Frees the task. If it `finished`, its open calls end as unwound; if not, it was alive when
 * its process or the recording ended, and they end as open.
 */
void task_end(struct task_writer *task, uint64_t time, bool finished);

/* Empty `values` means none were captured. call_run.h is quicker for many calls in a row. */
void task_enter(struct task_writer *task, uint64_t time, uint32_t function, enum call_origin origin,
		struct bytes values);
void task_exit(struct task_writer *task, uint64_t time, enum call_exit how, struct bytes values);
void task_write_event(struct task_writer *task, const struct task_event *event);
