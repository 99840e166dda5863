/* The agent's settings, and the little it needs from the kernel. */
#pragma once

#include <sys/syscall.h>

#include "machine/agent.h"
#include "machine/counter.h"
#include "utils/base/compiler.h"
#include "utils/format/agent.h"
#include "utils/format/session.h"

#pragma GCC visibility push(hidden)

extern struct agent agent;

#define SYSCALL_OF(number, a, b, c, d, e, f, ...)                                                  \
	system_call(number, (uint64_t)(a), (uint64_t)(b), (uint64_t)(c), (uint64_t)(d),            \
		    (uint64_t)(e), (uint64_t)(f))
#define SYSCALL(...) SYSCALL_OF(__VA_ARGS__, 0, 0, 0, 0, 0, 0, 0)

static inline struct session *agent_session(void)
{
	return pointer_to(agent.settings.session);
}

uint64_t read_monotonic_clock(void);

static inline uint64_t agent_clock(void)
{
	return likely(agent.settings.clock == CLOCK_KIND_COUNTER) ? read_counter()
								  : read_monotonic_clock();
}

/* False, and the agent stops for good, once the recorder has finished or died. */
bool recorder_is_listening(void);

void wake_recorder(void);
void wake_all(_Atomic uint32_t *word);

/* Sleeps while the word has this value, but briefly, so that a dead recorder is noticed. */
void wait_on(_Atomic uint32_t *word, uint32_t value);

/* Returns the mask to restore. */
uint64_t block_signals(void);
void restore_signals(uint64_t mask);

/* The current g, or 0 in a thread that has none. */
static inline uint64_t current_g(void)
{
	return agent.settings.runtime == RUNTIME_THREADS
		       ? 0
		       : thread_word(agent.settings.go.g_from_thread_pointer);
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
