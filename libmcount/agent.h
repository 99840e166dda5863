/* The agent's state, its clock, and the current goroutine. */
#pragma once

#include "libmcount/arguments.h"
#include "machine/counter.h"
#include "utils/base/compiler.h"
#include "utils/protocol/agent.h"
#include "utils/protocol/session.h"

#pragma GCC visibility push(hidden)

extern struct agent agent;

static inline struct session *agent_session(void)
{
	return pointer_to(agent.settings.session);
}

static inline struct agent_threads *agent_threads(void)
{
	return pointer_to(agent.settings.threads);
}

static inline void tell_recorder(enum news news)
{
	if (!(agent_session()->news & news))
		agent_session()->news |= news;
}

/* In kernel.c. */
uint64_t read_monotonic_clock(void);

static inline uint64_t agent_clock(void)
{
	uint64_t stamp = likely(agent.settings.clock == CLOCK_KIND_COUNTER)
				 ? read_counter_for_note()
				 : read_monotonic_clock();

	return stamp & UINT64_MAX << agent.settings.dropped_clock_bits;
}

/* The machine's: copies, and returns true; a fault within it is to go on at guarded_copy_failed. */
bool guarded_copy(void *to, uint64_t from, size_t size);
extern const uint8_t guarded_copy_failed[];

/* False, and the agent stops for good, once the recorder has finished or died. */
bool recorder_is_listening(void);

/* The current g, or 0 in a thread that has none. */
static inline uint64_t current_g(void)
{
	if (agent.settings.scheduler == RUNTIME_C)
		return 0;
	return agent.settings.scheduler == RUNTIME_GC ? read_gc_g(agent.settings.go.g_place)
						      : thread_word(agent.settings.go.g_place);
}

static inline uint64_t field_of(uint64_t object, int32_t offset)
{
	return word_at(object + (uint64_t)offset);
}

/* The scheduler's and the signal handler's own g have the id 0. */
static inline uint64_t goid_of(uint64_t g)
{
	return g ? field_of(g, agent.settings.go.g_goid) : 0;
}

#pragma GCC visibility pop
