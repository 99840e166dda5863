/* The agent's state, its clock, and the current goroutine. */
#pragma once

#include "machine/agent.h"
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
	return likely(agent.settings.clock == CLOCK_KIND_COUNTER) ? read_counter()
								  : read_monotonic_clock();
}

/* False, and the agent stops for good, once the recorder has finished or died. */
bool recorder_is_listening(void);

/* The current g, or 0 in a thread that has none. */
static inline uint64_t current_g(void)
{
	return agent.settings.scheduler == RUNTIME_C ? 0
						     : read_current_g(agent.settings.go.g_place);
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
