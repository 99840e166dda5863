/* What the agent does at functions of libc, libgcc and Go's runtime. */
#pragma once

#include "libmcount/threads.h"

#pragma GCC visibility push(hidden)

void run_libc_hook(enum hook hook, const struct registers *registers, struct writing *writing);
void run_go_hook(enum hook hook, const struct registers *registers, const struct writing *writing);
void run_cause_hook(enum hook hook, const struct registers *registers,
		    const struct writing *writing);

/* Whether it was set behind an open gate, or may have been. */
bool timer_is_followed(uint64_t timer);

/* True makes the hooked function return at once. */
bool run_system_hook(enum hook hook, struct registers *registers);

/*
 * Does what prlimit would for RLIMIT_AS, given its two pointers. False leaves that to prlimit,
 * which is then handed a limit that fails as the program's would have.
 */
bool limit_address_space(uint64_t *new_limit, uint64_t old_limit);

/* `stack_offset` places it under gc's older calling convention. */
uint64_t go_argument(const struct registers *registers, size_t index, size_t stack_offset);

static inline uint64_t *met_goid(uint64_t goid)
{
	return &agent_threads()->met_goids[goid % MET_GOIDS];
}

/* True for a gc goroutine that may have been in traced calls since before an attach. */
static inline bool has_unknown_callers(uint64_t goid)
{
	return agent.settings.is_attached && agent.settings.scheduler == RUNTIME_GC && goid &&
	       *met_goid(goid) != goid;
}

static inline bool is_frame_of(uint64_t g, uint64_t frame)
{
	return frame >= field_of(g, agent.settings.go.g_stack_low) &&
	       frame <= field_of(g, agent.settings.go.g_stack_high) - 2 * sizeof(uint64_t);
}

void note_callers(const struct writing *writing, uint64_t g, const struct registers *registers);

/* True if the signal was the agent's own, and the runtime's handler must not see it. */
bool on_signal(const struct registers *registers);
void on_preempt_return(const struct registers *registers);

/* Blocks until the recorder has answered, and obeys its orders meanwhile. True if granted. */
bool ask_recorder(enum request request, uint32_t flags);

#pragma GCC visibility pop
