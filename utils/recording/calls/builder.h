/*
 * The recorder's second stage. It is given each thread's records, in an order that keeps every
 * goroutine's own, and gives well-nested calls and whole waits to the trace's writer.
 */
#pragma once

#include "utils/recording/calls/kernel_log.h"
#include "utils/recording/calls/probe_meter.h"
#include "utils/recording/install/census.h"

struct call_builder;
struct thread;

/* All that these point to must outlive the builder. */
struct call_builder *builder_create(const struct installer *installer,
				    const struct timeline *timeline, struct trace_writer *writer,
				    const struct call_observer *observer,
				    const time_limit_list *time_limits, struct workers *workers);
void builder_free(struct call_builder *builder);

/* ---- For the stage that drains the threads' streams ---- */

/* Nothing can be stamped this far ahead of the recorder's own clock. */
#define IMPOSSIBLE_LEAD (600 * NS_PER_SECOND)

/* Before each round of records. None at or after `end` is recorded. */
void builder_begin_round(struct call_builder *builder, uint64_t now, uint64_t end);

/* The thread lasts until builder_end_thread(). */
struct thread *builder_add_thread(struct call_builder *builder, const struct stream_origin *origin);
void builder_end_thread(struct call_builder *builder, struct thread *thread);

/* Before the thread's first record. It may end the program that its process ran until then. */
void builder_start_thread(struct call_builder *builder, struct thread *thread);
bool thread_process_has_ended(const struct thread *thread);

/* A signal handler's notes may change the goroutine, which must then be put back. */
uint64_t thread_goid(const struct thread *thread);
void thread_set_goid(struct thread *thread, uint64_t goid);

/*
 * For a round with several workers: has them look at the part of each chunk that the round will
 * take, in the order of each thread's chunks. That lasts until builder_leave_chunk() or the round's
 * end.
 */
bool builder_can_prepare(const struct call_builder *builder);
void builder_prepare_calls(struct call_builder *builder, struct thread *thread,
			   const struct record *first, const struct record *end);
void builder_leave_chunk(struct call_builder *builder, struct thread *thread,
			 const struct record *chunk);
void builder_end_preparation(struct call_builder *builder);

/* Returns the first note, or `end`; NULL if the records make no sense. */
const struct record *builder_take_calls(struct call_builder *builder, struct thread *thread,
					const struct record *next, const struct record *end);
void builder_take_note(struct call_builder *builder, struct thread *thread,
		       const struct stamped_note *note);

/* For a thread that has no more records in this round. */
void builder_catch_up(struct call_builder *builder, struct thread *thread);

/* Frees the threads that have ended, and the processes, whose threads must all have. */
void builder_forget_ended(struct call_builder *builder);

/* ---- For the recorder's main loop ---- */

/* After an attach, before any record. */
void builder_take_census(struct call_builder *builder, const struct census *census);

/* Before each round's records, and after them. */
void builder_take_kernel_events(struct call_builder *builder, struct kernel_news news);
void builder_end_round(struct call_builder *builder);

/* Before a flush: tells of the waits that began before `since`, once each unless `again`. */
void builder_write_standing_waits(struct call_builder *builder, uint64_t since, bool again);

struct probe_meter *builder_meter(struct call_builder *builder);

/* Ends the process of this pid, unless it runs a later program than that image's. */
void builder_end_process(struct call_builder *builder, uint32_t pid, uint32_t last_image,
			 uint64_t time);
void builder_end_all_processes(struct call_builder *builder, uint64_t time);

/* Adds the pids of the live processes in tracer's own namespace. */
void builder_list_processes(const struct call_builder *builder, address_list *pids);
bool builder_traces_something(const struct call_builder *builder);

/* A slow call or a panic since the last asking, in words; or NULL. */
const char *builder_take_incident(struct call_builder *builder);

struct shortfalls {
	struct loss_info lost;
	uint64_t unowned_losses; /* further records, of no known task */
	struct stall_totals stalls;
	bool has_unexplained_ends; /* of calls: by neither a return, a jump nor a hook */
};

/* Once every process has ended. */
struct shortfalls builder_shortfalls(struct call_builder *builder);

/* The budget reads their counts, drops some, and then has the open calls of those given up. */
struct site_table *builder_sites(struct call_builder *builder);
void builder_give_up_dropped_calls(struct call_builder *builder);
