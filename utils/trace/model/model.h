/*
 * What a trace says, as both its writer and its reader see it.
 * Times are nanoseconds of CLOCK_MONOTONIC. Ids count from 1; 0 means none.
 */
#pragma once

#include "utils/base/buffer.h"
#include "utils/protocol/gauges.h"
#include "utils/protocol/runtime.h"
#include "utils/protocol/sockets.h"

/* The key of a fact: nanoseconds from 1970 to the zero of the trace's clock, in decimal. */
#define CLOCK_OFFSET_FACT "clock offset"

/* As "40 ns", where the clock moves in steps. */
#define CLOCK_STEP_FACT "clock step"

/* The key of one that a trace has if its recording was asked for values. */
#define VALUES_FACT "values"

/* The keys of two more: "recorded" or why not; and the linux:task-* events recorded. */
#define SWITCHES_FACT "context switches"
#define TASK_EVENTS_FACT "task events"

/* The key of one that a ring's snapshot has. */
#define SNAPSHOT_FACT "snapshot after"

/* Of one that a trace has if its process was attached to, and outlived it. */
#define DETACH_FACT "pause at detach"

/* Of one that counts the samples, if the program was sampled. */
#define SAMPLES_FACT "cpu samples"

/* Of one that says how often the CPU quota stopped the program, if it ever did. */
#define QUOTA_FACT "cpu quota"

/* Of one that a trace has if it was recorded with --allocs. */
#define ALLOCATIONS_FACT "allocations"

/* Of one that it has once a socket was used. */
#define SOCKETS_FACT "sockets"

/* The start of the caveat on inlined calls. */
#define INLINING_HIDES "inlining hides"

/* The start of the keys of the user's labels. */
#define LABEL_FACT "label "

/* The processor time that a sample stands for. It is odd, to beat with no timer of the program. */
#define SAMPLE_PERIOD 1297000

/* One program image of one process: an exec starts a new one under the same pid. */
struct process_info {
	uint32_t pid, parent_pid;
	enum runtime runtime;
	uint64_t start;
	const char *executable;
	const char *build_id; /* hexadecimal, or "" */
};

enum function_flag {
	FUNCTION_LIBRARY = 1 << 0, /* a call out of the traced code, seen from its caller */
	FUNCTION_NOISE = 1 << 1, /* start-up code or a compiler's thunk: hidden unless asked for */
	FUNCTION_BEHIND_INLINED = 1 << 2, /* the source calls the last of its inlined callers */
};

struct function_info {
	const char *name;   /* as shown: main.(*T).M, ns::f */
	const char *symbol; /* as the binary spells it */
	const char *module; /* base name of the program or library */
	const char *file;   /* "" where unknown */
	uint32_t line, size, flags;
	uint64_t address;
	struct package_names *packages; /* knows what its Go package is called; may be NULL */
	/*
	 * The inlined functions through which it is called, outermost first, each ended by \n. A
	 * function is described once for each such way. May be NULL.
	 */
	const char *inlined_callers;
};

static inline bool has_inlined_callers(const struct function_info *function)
{
	return function->inlined_callers && *function->inlined_callers;
}

/* A line of source, where a goroutine waited, was started or was sampled. */
struct location_info {
	const char *function, *file;
	uint32_t line;
	uint32_t caller; /* in a stack, the next location outwards; its id is lower */
};

enum task_kind {
	TASK_THREAD,
	TASK_GOROUTINE,
	TASK_CONTEXT, /* a ucontext */
};

struct task_info {
	enum task_kind kind;
	uint32_t process;
	uint32_t tid;  /* the first thread it ran on */
	uint64_t goid; /* for TASK_CONTEXT, its number within the process */
	uint64_t start;
	uint32_t parent;	 /* the task that started it */
	uint32_t parent_call;	 /* the innermost function open in the parent then */
	uint32_t created_at;	 /* location of the go statement */
	uint32_t start_function; /* location of the function it runs */
	bool is_system;		 /* one of the runtime's own goroutines */
	bool is_from_timer;	 /* its parent, if that is known, is the task that set the timer */
	uint64_t timer_set;	 /* when it did */
};

/* When a task was asked for: by a go statement, or by the setting of its timer. */
static inline uint64_t task_asked_for(const struct task_info *info)
{
	return info->is_from_timer ? MIN(info->timer_set, info->start) : info->start;
}

enum call_exit {
	EXIT_RETURN,
	EXIT_UNWOUND, /* left by a panic, Goexit, longjmp or an exception */
	EXIT_OPEN,    /* still running when its process, or the recording, ended */
	EXIT_JUMPED,  /* left by a tail jump to code whose return was not seen; ends at the jump */
	EXIT_LOST,    /* its end fell in a gap; ends where the gap starts */
};

enum call_origin {
	ORIGIN_ENTERED,
	ORIGIN_INHERITED, /* open in the parent at a fork: a frame, but not another call */
	ORIGIN_UNDER_WAY, /* entered before tracing began, or in a gap; its start is a bound */
};

enum wake_cause {
	WAKE_NONE, /* unknown, not blocked, or still waiting */
	WAKE_TASK,
	WAKE_NETWORK,
	WAKE_TIMER,
	WAKE_RUNTIME,
};

enum event_kind {
	EVENT_THREAD, /* the task now runs on another thread */
	EVENT_CREATE, /* it started a goroutine or forked a process */
	EVENT_WAIT,   /* it was not running; stamped when it runs again */
	EVENT_PAUSE,  /* it stopped the world; stamped when the world starts again */
	EVENT_LOST,   /* records of this task were dropped; stamped where the gap ends */
	EVENT_GAUGE,  /* of the innermost call, just after its entry or just before its exit */
	EVENT_NOTICE, /* the kernel said that the thread began, ended or got a name */
	/* The reader keeps the rest from views that do not ask for them. */
	EVENT_COST,	  /* of probes that left no record, in the innermost call */
	EVENT_SAMPLE,	  /* the task was found running its own code */
	EVENT_STANDING,	  /* a wait as far as it has come, in case the trace goes no further */
	EVENT_ALLOCATION, /* in the innermost call; stamped with the record before it */
	EVENT_ASSIST,	  /* it worked for the collector; stamped at the end */
	EVENT_TRANSFER,	  /* it used a socket */
	EVENT_RECOVERY,	  /* from a panic; after the exits of the calls that were unwound */
};

/* What kept a task from running, where that was not its own scheduler. */
enum wait_hold {
	HOLD_NONE,
	HOLD_KERNEL, /* its thread was switched out */
	HOLD_QUOTA,  /* likewise, since its cgroup had used up its CPU time */
	HOLD_TRACER, /* a probe waited for the recorder */
};

/* The task was blocked from time - runnable - blocked, then runnable until time. */
struct wait_info {
	uint64_t blocked, runnable;
	uint64_t object;   /* address of the channel or lock, or 0 */
	uint32_t reason;   /* text: "chan receive", "syscall", "preempted", "linux:schedule" */
	uint32_t location; /* the line that waits */
	enum wake_cause cause;
	uint32_t waker, waker_call; /* a task, and the innermost function open in it */
	enum wait_hold hold;
	bool is_for_mutex;    /* by its stack */
	uint32_t object_name; /* text: the variable that holds `object` */
	uint32_t peer;	      /* text: the address at the other end of the socket */
	/* The next two are known only of a wait that began before tracing did. */
	uint32_t stack;	 /* the innermost location */
	uint32_t holder; /* a task that has deferred the lock's release */
	bool began_earlier;
	bool unfinished;    /* still waiting when the recording ended */
	bool is_preemption; /* from wait_shows_preemption(), before any times are removed */
};

/* The reasons of goroutines that were found so. Only a trace of one moment has the first. */
#define RUNNING_REASON "running"
#define RUNNABLE_REASON "runnable"

/* A lock is stuck if it is waited for, and has not changed hands for so many nanoseconds. */
#define STUCK_AFTER 100000000

/* Whether the task could have run all along, by its times. */
static inline bool wait_shows_preemption(const struct wait_info *wait)
{
	return !wait->blocked && wait->runnable && wait->cause == WAKE_NONE;
}

struct gauge_info {
	enum gauge gauge;
	bool is_difference; /* at the exit, from the entry */
	struct gauge_reading reading;
};

struct loss_info {
	uint64_t records; /* entries and exits */
	uint64_t calls;	  /* the entries among them */
	uint64_t events;
};

struct sample_info {
	uint32_t location; /* in the innermost function, which may be inlined */
	uint32_t host;	   /* text: the function that the code is compiled into */
	bool in_kernel;	   /* on that line's behalf */
};

struct allocations {
	uint64_t bytes, objects;
};

static inline void allocations_add(struct allocations *sum, struct allocations more)
{
	sum->bytes += more.bytes;
	sum->objects += more.objects;
}

struct transfer_info {
	enum socket_step step; /* never SOCKET_WOULD_BLOCK */
	enum socket_role role;
	uint32_t socket;      /* a number, from 1 */
	uint32_t local, peer; /* texts */
	uint32_t asker;	      /* the task for whose HTTP request this one sends, or 0 */
	uint64_t asked;	      /* when that made it */
	uint64_t bytes, digest;
};

struct task_event {
	enum event_kind kind;
	uint64_t time;
	union {
		uint32_t tid;
		uint32_t child; /* a task */
		struct wait_info wait;
		struct {
			uint64_t duration;
			uint32_t reason; /* a text */
		} pause;
		struct loss_info lost;
		struct gauge_info gauge;
		uint32_t notice; /* a text: "linux:task-exit" */
		struct {
			uint64_t calls; /* that the recording's filter hid */
			uint32_t hooks;
		} cost;
		struct sample_info sample;
		struct allocations allocated;
		uint64_t assist_time;
		struct transfer_info transfer;
	};
};

/* What only the views that seek a cause ask for. */
static inline bool is_cause(const struct task_event *event)
{
	return event->kind == EVENT_ASSIST || event->kind == EVENT_TRANSFER ||
	       event->kind == EVENT_RECOVERY;
}

static inline bool is_stall(const struct task_event *event)
{
	return event->kind == EVENT_WAIT && event->wait.hold == HOLD_TRACER;
}

#define PS_PER_NS 1000

#define WHOLE_SHARE 65536

struct call_cost {
	/* Picoseconds that tracing adds, on average, between a call's record and the next. */
	uint32_t after_entry, after_exit;
	/*
	 * A call that is quicker than that average cannot pay it. To make up for those, this share
	 * of what a slower call has left is tracer's too.
	 */
	uint32_t excess_share;
};

/* For what has no cost of its own. */
struct usual_costs {
	struct call_cost call;
	uint32_t hidden_call, hook; /* picoseconds */
	uint32_t longest_excess;    /* nanoseconds; the share is not taken of more */
};

/* What became of a function of the program, called or not. */
enum catalogue_status {
	CATALOGUE_TRACED,
	CATALOGUE_NOT_SELECTED,
	CATALOGUE_UNSAFE,  /* detail: why it could not be patched */
	CATALOGUE_INLINED, /* detail: functions it was inlined into */
};

/* Bytes that a trace keeps for another stage, which alone knows their layout. */
enum attachment_kind {
	ATTACHMENT_SIGNATURE, /* key: a function; how to read its values */
	ATTACHMENT_TYPE,      /* key and layout are the values stage's */
	ATTACHMENT_PACKAGES,  /* key 0; the names of Go packages */
	ATTACHMENT_GAUGES,    /* key: a function; a byte, the set that is read at its calls */
	ATTACHMENT_GAP,	    /* key: a caveat's hash; a zero byte, then the names that it is about */
	ATTACHMENT_LIBRARY, /* key: an imported function; the name of its file, and a zero byte */
	ATTACHMENT_BUILD_ID, /* key: the hash of a library's name; its build id, and a zero byte */
	ATTACHMENT_COST,     /* key: a function, and a call_cost; or key 0, and the usual_costs */
};
