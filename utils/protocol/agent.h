/*
 * What the recorder writes into the agent, the part of tracer that runs in the traced process.
 * All addresses are that process's.
 */
#pragma once

#include <signal.h>
#include <stdbool.h>
#include <stdint.h>

#include "utils/protocol/gates.h"
#include "utils/protocol/go_descriptor.h"
#include "utils/protocol/runtime.h"
#include "utils/protocol/signal_triggers.h"
#include "utils/protocol/sockets.h"

#define AGENT_SYMBOL "tracer_agent"
#define AGENT_ENTRY_SYMBOL "tracer_probe"

enum clock_kind {
	CLOCK_KIND_COUNTER,   /* the processor's own */
	CLOCK_KIND_MONOTONIC, /* where that cannot be trusted */
};

/* Functions of libc, libgcc and Go's runtime at which the agent looks, in groups. */
enum hook {
	/* Each by itself in libmcount/probe.c. */
	HOOK_MODULES_CHANGED,
	HOOK_EXEC,
	HOOK_HEAP_GROWTH,
	/* In system_hooks.c. Those before HOOK_GO_LISTEN are in the C library. */
	FIRST_SYSTEM_HOOK,
	HOOK_PRCTL = FIRST_SYSTEM_HOOK,
	HOOK_PROTECT,
	HOOK_SIGNAL_ACTION,
	HOOK_LOCK_ALL,
	HOOK_GET_LIMIT,
	HOOK_SET_LIMIT,
	HOOK_SWAP_LIMIT,
	HOOK_SYSTEM_CALL,
	HOOK_GO_LISTEN,
	HOOK_GO_STOP_LISTENING,
	HOOK_GO_SYSTEM_CALL,
	HOOK_GO_STACK_SYSTEM_CALL, /* up to Go 1.18, with its arguments on the stack */
	/* In libc_hooks.c. */
	FIRST_LIBC_HOOK,
	HOOK_FORK = FIRST_LIBC_HOOK,
	HOOK_VFORK,
	HOOK_THREAD_EXIT,
	HOOK_LONG_JUMP,
	HOOK_LANDING,
	HOOK_MAKE_CONTEXT,
	HOOK_SET_CONTEXT,
	HOOK_SWAP_CONTEXT,
	/* In go_hooks.c, but for the first two, which are in signals.c. */
	FIRST_GO_HOOK,
	HOOK_SIGNAL = FIRST_GO_HOOK,
	HOOK_PREEMPT_RETURN,
	HOOK_BEFORE_FORK,
	HOOK_RECOVERY,
	HOOK_EXECUTE,
	HOOK_GOROUTINE_END,
	HOOK_CREATED,
	HOOK_STATUS,
	HOOK_COROUTINE_SWITCH,
	HOOK_COROUTINE_RESUME,
	HOOK_SEMAPHORE,
	HOOK_SYSCALL_ENTER,
	HOOK_BLOCKING_SYSCALL_ENTER,
	HOOK_SYSCALL_EXIT,
	HOOK_STOP_WORLD,
	HOOK_START_WORLD,
	HOOK_BEGIN_ASSIST,
	HOOK_END_ASSIST,
	HOOK_ALLOCATE, /* the only one with a fast path */
	/* In causes.c. */
	FIRST_CAUSE_HOOK,
	HOOK_CHANGE_TIMER = FIRST_CAUSE_HOOK, /* since Go 1.23, like the next */
	HOOK_RUN_TIMER,
	HOOK_START_OLDER_TIMER,
	HOOK_RUN_OLDER_TIMER,
	HOOK_ASK_BY_HTTP,
	HOOK_WRITE_FOR_HTTP,
	/* In sockets.c. */
	HOOK_SYSTEM_CALL_RESULT,
	HOOK_COUNT,
};

/*
 * What a probe hands to the agent. Above its site word come its enum gate_role, the set of gauges
 * that it reads, SITE_LEAVES, and the offset of its capture program in the region, or 0.
 */
#define SITE_ROLE_SHIFT 27
#define SITE_ROLE_MASK 3U
#define SITE_GAUGES_SHIFT 29
#define SITE_LEAVES 0x80000000U /* a tail jump that may lead to code without probes */
#define SITE_VALUES_SHIFT 32

enum fixup_kind {
	FIXUP_ISLAND, /* a jump of ours where the runtime expects other code: go on at its target */
	FIXUP_FAULT,  /* a moved instruction that may fault: blame the original */
	FIXUP_INSIDE, /* an instruction that a patch overwrote: go on at its copy */
	FIXUP_CAPTURE, /* a probe's own read that may fault: go on where it gives up */
};

/* Offsets from the start of the region. A region's fixups are sorted by `from`, then by kind. */
struct fixup {
	int32_t from, to;
	uint32_t kind;
};

/* Moves *pc if one of the fixups of the region at `base` applies. */
static inline bool apply_fixup(const struct fixup *fixups, uint32_t count, uint64_t base,
			       enum fixup_kind kind, uint64_t *pc)
{
	int64_t from = (int64_t)(*pc - base);
	uint32_t low = 0;

	for (uint32_t high = count; low < high;) {
		uint32_t middle = low + (high - low) / 2;

		if (fixups[middle].from < from)
			low = middle + 1;
		else
			high = middle;
	}
	for (; low < count && fixups[low].from == from; low++) {
		if (fixups[low].kind == kind) {
			*pc = base + (uint64_t)fixups[low].to;
			return true;
		}
	}
	return false;
}

/* The original bytes of one patch follow it, padded to a multiple of 4. */
struct undo_entry {
	int32_t offset;
	uint32_t size;
};

/* The trampolines of one module, with their tables at the given offsets. */
struct agent_region {
	uint64_t address;
	uint64_t module_start, module_inode; /* to tell whether the module is still there */
	uint32_t size;
	uint32_t fixups, fixup_count;
	uint32_t undo, undo_size;
};

#define MAX_REGIONS 64

/* Byte offsets of fields in Go's runtime. */
struct agent_go_layout {
	int32_t g_place; /* from the thread pointer */
	int32_t g_goid, g_m, g_wait_reason, g_go_pc, g_start_pc, g_waiting;
	int32_t g_stack_low, g_stack_high, g_gate, g_sched_sp, g_sched_frame;
	int32_t m_g0, m_current_g, m_thread_id;
	int32_t sudog_channel;
};

struct known_range {
	uint64_t start, size;
};

#define KNOWN_RANGES 4

enum guard_place {
	GUARD_NONE,
	GUARD_IN_THREAD, /* at an offset from the thread pointer */
	GUARD_IN_VARIABLE,
	GUARD_BEHIND_POINTER,
};

/* How setjmp stores the stack pointer: mixed with a secret word, the guard, and rotated left. */
struct jump_buffer_layout {
	uint64_t guard;
	uint8_t guard_place, rotation, offset;
};

struct agent_settings {
	uint64_t session, threads;
	uint32_t chunk_count, backlog_limit;
	uint32_t image;
	uint8_t scheduler; /* the enum runtime that decides what each thread runs */
	uint8_t clock;
	uint8_t dropped_clock_bits; /* of every stamp, to test with a coarse clock */
	bool takes_turns;	    /* see libmcount/turns.c */
	bool untimed;
	bool clock_needs_call; /* even through the vDSO, perhaps */
	bool is_attached;      /* it then drops records rather than wait */
	bool records_events;
	bool watches_sockets;
	uint8_t allocation_flags; /* of an allocation's word, if it has pointers */
	bool stack_arguments;	  /* gc's older calling convention */
	bool watches_loader;	  /* HOOK_MODULES_CHANGED is in place */
	bool may_confine_unseen;  /* the program can enter a sandbox where no hook sees it */
	uint64_t forbidden_calls; /* by the sandbox that the agent was put into */
	int32_t thread_id_offset; /* from the thread pointer */
	struct agent_go_layout go;
	struct gate_settings gates;
	uint64_t trigger_signals; /* those of --signal */
	uint64_t runtime_bias;
	uint64_t ready_start, ready_end; /* of runtime.ready */
	uint64_t park_start, park_end;	 /* of the function that parks, or 0 */
	uint64_t timer_start, timer_end; /* of the function by which a timer starts a goroutine */
	uint64_t loader_state;		 /* r_debug.r_state, or 0 */
	uint64_t frame_of_context;	 /* _Unwind_GetCFA */
	uint64_t clock_gettime;		 /* in the vDSO, or 0 */
	struct jump_buffer_layout jump_buffer;
	struct known_range static_data[KNOWN_RANGES];	 /* that can be read without a fault */
	struct known_range possible_heaps[KNOWN_RANGES]; /* of Go's, at an attach */
	uint32_t region_count;
	struct agent_region regions[MAX_REGIONS];
};

/* The agent's handler has these while the program has none. A goroutine's stack has no room. */
static inline uint64_t unhandled_trigger_flags(const struct agent_settings *settings)
{
	return SA_SIGINFO | SA_RESTART | (settings->scheduler == RUNTIME_C ? 0 : SA_ONSTACK);
}

/* As struct rlimit. */
struct limit {
	uint64_t soft, hard;
};

/* A limit as the program set it, and as the kernel has it. All zeros until then. */
struct raised_limit {
	struct limit shown, actual;
};

struct agent {
	uint64_t version;
	uint64_t stopped; /* set for good once the recorder is gone; to see it late does no harm */
	_Atomic uint64_t
		forbidden_calls; /* by the sandboxes that the agent saw the program enter */
	_Atomic uint32_t calls_under_way;
	_Atomic bool has_contexts; /* so no gate can follow its calls, and all are held open */
	struct agent_settings settings;
	struct raised_limit address_limit;
	struct signal_action program_actions[LAST_SIGNAL]; /* for trigger_signals, from signal 1 */
};

/* A thread's private state. Probes find it at `key` modulo THREAD_BUCKETS. */
struct agent_thread {
	/* Its key, which lets a probe take the fast path; or the stack pointer of a running probe.
	 */
	_Alignas(256) uint64_t pass;
	uint64_t goid; /* of the last record, perhaps with GOID_OFF_PATH */
	struct record *next, *limit;
	_Atomic uint32_t *position;
	uint32_t key;	   /* the thread id as libc or the runtime stores it */
	uint32_t gate_key; /* a record with this key may close the gate */
	uint64_t spill[5];

	/* Searched without the lock: a thread matches only a key that it stored itself. */
	struct agent_thread *next_in_bucket, *guest;
	uint32_t pid, tid;
	uint32_t stream; /* counted from 1 */
	bool is_vforking, is_known, new_g_is_parked;
	uint64_t semaphore, semaphore_goid;
	uint64_t fork_token;
	uint64_t new_g;	  /* that has no id yet; or in a switch of coroutines, the id that yields */
	struct gate gate; /* while it runs no goroutine */
	uint64_t sample_position, sample_pick;
	uint64_t running_timer;
	uint64_t turn; /* of its last note */
	struct socket_call socket_call;
};

#define THREAD_BUCKETS 4096U
#define MAX_THREADS 12288U
#define MET_GOIDS 16384U

/* Go maps its heap in multiples of this, and never unmaps it. */
#define HEAP_CHUNK_SIZE ((uint64_t)4 << 20)
#define HEAP_CHUNK_SLOTS 16384U

#define KEPT_SLOTS 8192U
#define TIMER_SLOTS 8192U
#define TURN_SLOTS 16384U

/* See libmcount/kept.c. */
struct kept_words {
	uint64_t check, words[2];
};

/* Mapped so that a forked child finds it all zeros. */
struct agent_threads {
	struct agent_thread items[MAX_THREADS];
	_Atomic uint32_t lock; /* its holder's key; it orders the changes to this table */
	/* For when a sandbox forbids asking. Every thread stores the same, and the pid last. */
	_Atomic uint32_t pid;
	uint32_t pid_namespace;
	uint32_t overflow_count, known_count, sweep;
	uint16_t known[MAX_THREADS];
	/* Here and for timers, the runtime's locks order the uses for one subject. Others can only
	 * collide. */
	uint64_t met_goids[MET_GOIDS]; /* whose callers were noted, after an attach */
	uint32_t heap_chunks[HEAP_CHUNK_SLOTS];
	struct kept_words kept[KEPT_SLOTS];
	struct known_struct structs[KNOWN_STRUCTS];
	_Atomic uint64_t closed[1U << CLOSED_SLOT_BITS];
	struct gate_slot gates[GATE_SLOTS];
	uint64_t followed_timers[TIMER_SLOTS]; /* that were set behind an open gate */
	struct socket_slot sockets[SOCKET_SLOTS];
	_Atomic uint64_t turns[TURN_SLOTS];
};
