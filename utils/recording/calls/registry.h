/* The processes and tasks that are alive, and the task that each thread is running. */
#pragma once

#include "utils/recording/calls/kernel_log.h"
#include "utils/recording/calls/probe_meter.h"
#include "utils/recording/calls/runs.h"
#include "utils/recording/calls/shadow_stack.h"

struct period_of_stall {
	uint64_t start, end;
};

struct thread {
	struct stream_origin origin;
	const struct image *image;
	struct process *process; /* NULL until its first records are due */
	uint64_t goid, context;	 /* whose records come next; both 0 for the thread's own */
	uint64_t switch_time;
	uint64_t running_goid; /* the last goroutine that it ran */
	/* One that has ended on it may still wake another, as its last act. */
	struct {
		uint64_t goid;
		uint32_t task;
	} last_ended;
	uint64_t last_word;   /* of the last record that was taken */
	uint64_t stall_start; /* while it waits for the recorder */
	struct period_of_stall last_stall;
	struct task *own_task;
	struct kernel_log kernel_log;
	struct prepared_chunks prepared;
	/* From a NOTE_PLACE, until the next note. */
	struct {
		uint64_t goid;
		uint32_t function;
		bool lasts_until_switch;
	} place;
	frame_list callers; /* from NOTE_CALLERs, until the last of them */
	bool is_sampled;    /* in the program, since its last call record */
	bool has_ended;
};

/* The open calls of a parent, kept for its child. */
struct fork_note {
	uint64_t token;
	uint32_t parent;
	frame_list frames;
};

#define REMEMBERED_FORKS 1024

struct task_registry {
	struct shadow_stacks calls;
	const struct channel *channel; /* which counts dropped records; NULL without probes */
	struct map processes;	       /* by key */
	struct fork_note forks[REMEMBERED_FORKS];
	struct {
		uint32_t starting, preempted, syscall, world, schedule, stall, between_callbacks;
	} texts;
	uint32_t socket_count, address_count, last_address;
	struct probe_meter meter;
	struct stall_totals stalls;
	struct loss_info lost;	 /* as told to tasks */
	uint64_t unowned_losses; /* the rest, at the end */
	uint32_t unowned_so_far; /* by the latest note */
	VECTOR(struct loser) ended_losers;
	uint64_t next_search_for_losers;
	bool is_attached, is_timed;
	bool has_forgotten_causes, has_recovered; /* from a panic, in any goroutine */
};

struct process *process_begin(struct task_registry *registry, struct process known);

/* Ends its goroutines and contexts. The caller frees it, once no thread points to it. */
void process_end(struct task_registry *registry, struct process *process, uint64_t time);
struct task *task_begin(struct task_registry *registry, struct process *process,
			struct task_info info);
void task_finish(struct task_registry *registry, struct task *task, uint64_t time);
void thread_end_own_task(struct task_registry *registry, struct thread *thread, uint64_t time,
			 bool is_gone);

/* One that was made before tracing began enters the trace when it is first heard of. */
struct task *process_goroutine(struct task_registry *registry, struct process *process,
			       uint64_t goid, uint32_t tid, uint64_t time);

/* From now on the thread's time is the task's. */
static inline void thread_runs(struct thread *thread, struct task *task)
{
	thread->running_goid = task->id ? task->id : thread->running_goid;
	task->host = thread->origin.tid;
}

/* The task that the thread is running. The first gives NULL if that is not in the trace yet. */
struct task *thread_known_task(const struct thread *thread);
struct task *thread_task(struct task_registry *registry, struct thread *thread, uint64_t time);
