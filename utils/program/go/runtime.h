/*
 * What the tracer must know of a Go runtime, gc's or gccgo's. Every figure is read from the binary
 * that holds the runtime (for gccgo that may be libgo), never assumed from a version number.
 */
#pragma once

#include "utils/program/binary.h"

#define GO_ABSENT (-1)

/* Byte offsets of fields. Only those marked optional may be GO_ABSENT. */
struct go_layout {
	int32_t g_goid, g_m, g_status, g_wait_reason, g_go_pc, g_start_pc;
	int32_t g_waiting;     /* the first sudog of a goroutine parked on a channel */
	int32_t g_parent_goid; /* optional */
	int32_t g_runs;	       /* optional: a byte that counts the times that it has run */
	int32_t g_stack_low, g_stack_high, g_sched_sp, g_sched_pc;    /* gc only */
	int32_t g_sched_link, g_sched_bp, g_syscall_pc, g_syscall_sp; /* gc only */
	int32_t g_system_guard; /* gc only: the stack's limit for the scheduler's own functions */
	int32_t m_g0, m_signal_g, m_current_g, m_thread_id;
	int32_t m_vdso_sp, m_vdso_pc; /* optional: its goroutine's, while it reads the clock */
	int32_t sudog_channel;
	int32_t field_offset_shift; /* in type descriptors: 1 where the lowest bit is a flag */
};

struct go_runtime {
	struct go_layout layout;
	const char *version; /* as the binary states it, for people only; may be "" */
	bool register_abi;   /* gc passes values, and keeps g, in registers */
	int32_t g_place;     /* gc: where the machine keeps g */
	/* The addresses of the pointer to an array of every g, and of its length; or 0. */
	uint64_t all_goroutines, goroutine_count;
	text_list wait_reasons;	 /* by the runtime's own number; empty if they were not found */
	text_list inlined_hooks; /* gc: functions that hooks watch, but that also have inlined
				    copies */
};

/* Lives as long as the binary. NULL, with the reason, for a layout that cannot be verified. */
const struct go_runtime *go_runtime_read(struct binary *binary, struct error *error);

/* Whether some calls of this function of the runtime pass by a hook on it. */
bool go_hook_is_bypassed(struct binary *binary, const char *symbol);

enum go_tie {
	GO_TIE_NONE,
	GO_TIE_DEFINED, /* the runtime's sources define it, under whatever name */
	GO_TIE_CALLED,	/* the runtime calls it, directly or through others */
	GO_TIE_FORK,	/* it may run in the child of a fork, before the exec */
};

/* `function` is one of binary_functions(). Only a library function costs a search, once. */
enum go_tie go_tie_of(struct binary *binary, const struct code_function *function);

/* The length of the package path that starts a Go function's display name. */
size_t go_package_length(const char *name);
