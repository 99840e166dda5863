/* A traced process, and a task in it: a goroutine, a thread or a ucontext. */
#pragma once

#include "utils/base/units.h"
#include "utils/recording/install/installer.h"
#include "utils/trace/write/writer.h"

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

/* Where switches are not seen, a shorter system call is taken not to have blocked. */
#define SHORTEST_BLOCKING_SYSCALL (20 * NS_PER_US)

enum run_state {
	STATE_RUNNING,
	STATE_BLOCKED,
	STATE_RUNNABLE,
	STATE_IN_SYSCALL, /* where it waits only if its thread is switched out, if that is seen */
	STATE_IN_C,	  /* the same, but it is taken to run if that is not */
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
	uint32_t tid;
	uint32_t host;	      /* the thread that last ran it, even if it made no call there */
	uint32_t unowned;     /* the count of losses without an owner, when it was last heard of */
	uint64_t watched_key; /* of the call that is about to be entered, or 0 */
	frame_list watches;   /* under -l, the keys of the watched calls that are open */
	uint32_t watch_site;
	uint32_t tail_target; /* the site that the innermost frame jumped to */
	struct landing landing;
	bool has_unseen_entries; /* made before an attach, or dropped */
	bool is_system, is_exiting;
	bool is_between_callbacks; /* its thread is C's own, and has gone back to C */
	bool has_standing_wait;	   /* the trace has been told of its present wait */
	uint8_t unpaid_hooks;

	enum run_state state;
	uint16_t wait_reason; /* the runtime's number */
	uint64_t wait_start, ready_time, last_lock;
	struct wait_info wait;
	uint64_t assist_start;
	uint32_t peer;	/* text: of the socket that it could not use just now */
	uint32_t asker; /* the task whose HTTP request it writes, or 0 */
	uint64_t asked;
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
	const struct image *newest_image;	  /* that any of its threads was started under */
	struct map locations, sampled, call_outs; /* by address */
	struct map places;  /* 1 + the innermost traced function, by park_place_key() */
	struct map sockets; /* by descriptor */
	struct map causes;  /* see causes.c */
	struct value_modules value_modules;
	uint32_t reason_texts[PARK_FOR_COROUTINE + 1];
	uint64_t fork_token;
	bool has_ended;
};

void task_begin_wait(struct task *task, enum run_state state, uint64_t time, uint32_t reason);
void task_end_wait(struct task *task, uint64_t time, bool is_unfinished);

/* Writes a wait that is over, whatever the task's state: as much as follows its last record. */
void task_write_wait(struct task *task, uint64_t start, uint64_t end, struct wait_info wait,
		     bool is_runnable);

/* For whoever reads the trace before the wait, which began at `start`, is over. */
void task_write_standing_wait(struct task *task, uint64_t start, uint64_t now,
			      struct wait_info wait);

static inline bool task_is_on_thread(const struct task *task)
{
	return task->state != STATE_BLOCKED && task->state != STATE_RUNNABLE;
}
