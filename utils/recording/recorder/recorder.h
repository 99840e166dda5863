/* What the recorder knows of the processes, threads and goroutines that it follows. */
#pragma once

#include <pthread.h>
#include <sys/resource.h>

#include "utils/base/units.h"
#include "utils/recording/calls/timeline.h"
#include "utils/recording/install/installer.h"
#include "utils/recording/process/answers.h"
#include "utils/recording/process/switches.h"
#include "utils/recording/recorder/job_control.h"
#include "utils/recording/recorder/record.h"
#include "utils/recording/recorder/switching.h"

/* A frame is the word of the record that entered it, with these in place of the kind. */
enum frame_flag {
	FRAME_LEFT = 1 << 0,	/* by a tail jump, or its probes were turned off */
	FRAME_CHAINED = 1 << 1, /* entered by a tail jump: its end is its caller's too */
	FRAME_WATCHED = 1 << 2, /* its caller will tell when it has returned */
};

typedef VECTOR(uint64_t) frame_list;

/* Positive if `a` lies further out on the stack than `b`. */
static inline int64_t key_distance(uint64_t a, uint64_t b)
{
	return (int64_t)(record_key(a) - record_key(b));
}

enum run_state {
	STATE_RUNNING,
	STATE_BLOCKED,
	STATE_RUNNABLE,
	STATE_IN_SYSCALL,
};

struct observed_frame {
	size_t depth;
	uint64_t start;
	struct buffer args;
};

struct gauged_frame {
	size_t depth;
	uint8_t gauges;
	struct gauge_reading at_entry[GAUGE_COUNT];
};

/* Calls that an exception is about to leave, while the unwinder's own callees are still running. */
struct landing {
	uint64_t low, unwinder, high; /* keys; `unwinder` is 0 if there is none */
};

struct task {
	struct task_writer *writer;
	struct process *process;
	uint64_t id; /* its goid, or its context's number; 0 for a thread */
	frame_list frames;
	VECTOR(struct observed_frame) observed;
	VECTOR(struct gauged_frame) gauged;
	const struct gauge_record *gauges_now; /* of the record that is being taken, or NULL */
	bool is_at_watch;		       /* that record is the exit of a SITE_WATCH */
	uint64_t last_time;
	uint32_t tid, drops;
	uint64_t watched_key; /* of the call that is about to be entered, or 0 */
	frame_list watches;   /* under -l, the keys of the watched calls that are open */
	uint32_t watch_site;
	uint32_t tail_target; /* the site that the innermost frame jumped to */
	struct landing landing;
	bool had_gap, is_system, is_exiting;

	enum run_state state;
	uint16_t wait_reason; /* the runtime's number */
	uint64_t wait_start, ready_time, last_lock;
	struct wait_info wait;
};

struct context {
	uint64_t low, high, number;
};

struct process {
	uint64_t key; /* its pid and namespace */
	uint32_t pid, parent_pid, trace_id;
	bool is_foreign; /* in another pid namespace */
	const struct image *image;
	uint64_t start;
	struct map tasks; /* goroutines or contexts, by id */
	void *contexts;	  /* a tsearch() tree, by address */
	uint64_t context_count;
	uint64_t world_stopped_at;
	struct map locations;
	struct value_modules value_modules;
	uint32_t reason_texts[PARK_FOR_COROUTINE + 1];
	uint64_t fork_token;
	bool has_ended;
};

struct thread_wait {
	uint64_t start, end; /* `end` is 0 until it is known */
	bool is_preemption;
};

struct thread_notice {
	uint64_t time;
	uint32_t tid, text;
};

typedef VECTOR(struct thread_notice) notice_list;

struct stream {
	uint32_t index;
	struct stream_origin header; /* a private copy */
	struct process *process;     /* NULL until its turn comes */
	uint32_t cursor, end;	     /* records in the session's chunks */
	uint64_t next_stamp;
	uint32_t pause; /* of a guest: where in its host its next records belong */
	struct stream *guest;
	bool has_ended;

	uint64_t goid, context; /* whose records come next; both 0 for the thread's own */
	uint64_t switch_time;
	uint32_t drops;
	struct task *thread;
	VECTOR(struct thread_wait) waits;
	size_t next_wait;
	notice_list notices;
	frame_list callers; /* from NOTE_CALLERs, until the last of them */
};

/* The open calls of a parent, kept for its child. */
struct fork_note {
	uint64_t token;
	uint32_t parent;
	frame_list frames;
};

/* What the hot loop needs of a site. */
struct site_state {
	uint32_t
		function; /* the trace's id, or 0 if its records need more than the hot loop does */
	uint32_t calls;	  /* since the budget last looked */
	bool has_plain_values; /* they need no annotation */
};

struct function_state {
	const char *observed_name; /* set if its calls go to the observer */
	uint64_t snapshot_limit;   /* a call that is longer asks for a snapshot */
	uint8_t gauges;
};

struct snapshot_rule {
	struct pattern_item item;
	uint64_t limit;
};

struct fixed_texts {
	uint32_t starting, preempted, syscall, world, schedule;
};

#define REMEMBERED_FORKS 1024

/* Nothing can be stamped this far ahead of the recorder's own clock. */
#define IMPOSSIBLE_LEAD (600 * NS_PER_SECOND)

/* What the budget saw when it last looked. */
struct budget {
	uint64_t due, processor_time, notes_read;
};

struct catalogue {
	pthread_t thread;
	bool is_running;
	VECTOR(const struct plan_file *) files; /* that the thread describes */
	struct buffer packages;			/* their Go packages' names, encoded */
	struct map described;
};

/* Descriptors under --keep-pid, and otherwise -1. */
struct kept_pid {
	int program; /* tells when it has ended */
	int mark;    /* makes the next command wait for the trace */
};

struct recorder {
	const struct record_options *options;
	struct planner *planner;
	struct channel channel;
	struct installer installer;
	struct trace_writer *writer;
	struct timeline timeline;
	uint32_t pid_namespace;

	VECTOR(struct stream *) streams;
	VECTOR(struct stream *) ready; /* a heap by next_stamp */
	uint64_t known_streams[MAX_STREAMS / 64];
	uint64_t watermark, round_time; /* when this round began, as a stamp and as a time */
	uint32_t chunks_this_round;
	bool is_damaged;
	bool has_unexplained_ends; /* of calls: by neither a return, a jump nor a hook */

	struct map processes;
	VECTOR(struct process *) ended; /* until their streams are forgotten */
	struct fork_note forks[REMEMBERED_FORKS];
	VECTOR(struct site_state) sites;
	VECTOR(struct function_state) functions; /* by the trace's id */
	struct map dropped_sites;
	struct fixed_texts texts;
	struct buffer values;

	uint64_t records_read, notes_read;

	VECTOR(struct snapshot_rule) snapshot_rules;
	const char *snapshot_reason; /* set while one is wanted */
	uint64_t next_snapshot;
	unsigned snapshot_count, automatic_snapshots;
	bool has_recovered; /* from a panic, in any goroutine */

	pid_t pid;	/* of the program */
	struct job job; /* if it is a child */
	struct kept_pid kept;
	uint64_t start;
	struct switch_source switches;
	bool has_tried_switches;
	struct switching switching;
	uint8_t kernel_events;	   /* the set that -E asks for */
	notice_list early_notices; /* of threads that have no stream yet */
	struct answerer answerer;
	struct budget budget;
	struct catalogue catalogue;
	size_t caveats_stored;
};

static inline const struct site *site_of_word(const struct recorder *recorder, uint64_t word)
{
	return &recorder->planner->sites.items[record_id(word)];
}

/* streams.c: reads what has been stored so far, in an order that keeps each goroutine's own. */
void streams_drain(struct recorder *recorder);
void streams_forget_ended(struct recorder *recorder);
bool stream_has_grown(const struct recorder *recorder, const struct stream *stream);

/* calls.c: returns the first note, or `end`; NULL if the records make no sense. */
const struct record *calls_take(struct recorder *recorder, struct stream *stream,
				const struct record *next, const struct record *end);
void calls_unwind(struct recorder *recorder, struct task *task, uint64_t time, uint64_t low,
		  uint64_t high);
void calls_land_when_due(struct recorder *recorder, struct task *task, uint64_t time);
void calls_mark_dropped(struct recorder *recorder, struct task *task);
void calls_leave_all(struct recorder *recorder, struct task *task, uint64_t time,
		     enum call_exit how);
void calls_adopt(struct recorder *recorder, struct task *task, const frame_list *frames,
		 enum call_origin origin);
uint32_t innermost_function(struct recorder *recorder, const struct task *task);

/* quick_calls.c: returns the first record that it did not take. None is later than `latest`. */
const struct record *calls_take_quickly(struct recorder *recorder, struct task *task,
					const struct record *next, const struct record *end,
					uint64_t latest);

/* gauges.c. The first is false if the record makes no sense; the rest concern the innermost call.
 */
bool gauges_take(struct recorder *recorder, struct stream *stream, struct gauge_record *record);
void gauges_enter(struct task *task, uint64_t time, uint8_t gauges, enum call_origin origin);
void gauges_leave(struct task *task, uint64_t time, enum call_exit how);
bool gauges_are_missing(const struct task *task);

/* tasks.c */
struct process *process_of_stream(struct recorder *recorder, const struct stream *stream);
void process_end(struct recorder *recorder, struct process *process, uint64_t time);
struct task *task_begin(struct recorder *recorder, struct process *process, struct task_info info);
void task_finish(struct recorder *recorder, struct task *task, uint64_t time);
void stream_finish_thread(struct recorder *recorder, struct stream *stream, uint64_t time,
			  bool is_gone);
void task_check_drops(struct recorder *recorder, struct task *task, uint32_t drops, uint64_t time);
struct task *stream_known_task(const struct stream *stream);
struct task *stream_task(struct recorder *recorder, struct stream *stream, uint64_t time);

/* notes.c and waits.c. `place` is set for NOTE_PARK only. */
struct stamped_note {
	enum note_type type;
	uint64_t time;
	struct note note;
	const struct park_place *place;
};

void take_note(struct recorder *recorder, struct stream *stream, const struct stamped_note *note);
void take_scheduler_note(struct recorder *recorder, struct stream *stream,
			 const struct stamped_note *note);
void task_begin_wait(struct task *task, enum run_state state, uint64_t time, uint32_t reason);
void task_end_wait(struct task *task, uint64_t time, bool is_unfinished);

/* thread_waits.c. A wait is written before the first record that is later than it is due. */
void thread_waits_start(struct recorder *recorder);
void thread_waits_collect(struct recorder *recorder);
uint64_t thread_waits_due(const struct stream *stream);
void thread_waits_write(const struct recorder *recorder, struct stream *stream, uint64_t time);
void thread_waits_skip(const struct recorder *recorder, struct stream *stream, uint64_t from,
		       uint64_t until);
void thread_waits_catch_up(const struct recorder *recorder, struct stream *stream);
void thread_waits_finish(const struct recorder *recorder, struct stream *stream, uint64_t time);

/* thread_notices.c, for thread_waits.c. */
void thread_notices_collect(struct recorder *recorder, const struct map *stream_of_tid);
uint64_t thread_notices_due(const struct stream *stream);
void thread_notices_write(struct stream *stream, uint64_t time);

/* names.c: ids in the trace, which are given out on first use. */
uint32_t function_of_site(struct recorder *recorder, uint32_t id);
uint32_t location_of_park(struct recorder *recorder, const struct task *task,
			  const struct park_place *place);
uint32_t location_of_go_statement(struct recorder *recorder, struct process *process,
				  uint64_t address);
uint32_t location_of_start(struct recorder *recorder, struct process *process, uint64_t address,
			   bool *is_system);
const char *wait_reason_name(const struct process *process, uint64_t reason);
uint32_t text_of_wait_reason(struct recorder *recorder, struct process *process, uint64_t reason);
struct bytes annotated_values(struct recorder *recorder, const struct task *task,
			      const struct site *site, bool is_result, struct bytes payload);

/* budget.c: turns off the probes that cost most, and says afterwards where that would have helped.
 */
void budget_enforce(struct recorder *recorder, uint64_t now);
void budget_hint(const struct recorder *recorder, uint64_t processor_time);

/* catalogue.c: lists every function of the traced files, in the background. */
void catalogue_start(struct recorder *recorder);
void catalogue_finish(struct recorder *recorder);

/* facts.c: the lines of `tracer info`. */
void facts_at_start(struct recorder *recorder);
/* `usage` may be NULL. */
void facts_at_exit(struct recorder *recorder, int wait_status, const struct rusage *usage);
void facts_set_time(struct recorder *recorder, const char *key, uint64_t nanoseconds);

/* snapshots.c */
bool snapshot_rules_parse(struct recorder *recorder, struct error *error);
void snapshot_if_wanted(struct recorder *recorder, uint64_t now);
