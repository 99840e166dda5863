/* The agent's system calls, and what it does instead of those that are forbidden. */
#include "libmcount/kernel.h"

#include <errno.h>

/* Of a few dozen cycles each. */
#define SPINS_IN_A_WAIT 1000U

/* About a second's worth: a fork or a longjmp may have left a call counted that never ends. */
#define SPINS_FOR_OTHER_THREADS 30000000U

call_set forbidden_calls(void)
{
	return agent.forbidden_calls | agent.settings.forbidden_calls;
}

static void end_call(void)
{
	agent.calls_under_way--;
}

/* Counts first and checks second; forbid_calls() does the reverse, so one sees the other. */
static bool begin_call(enum own_call call)
{
	agent.calls_under_way++;
	if (!(forbidden_calls() & CALL_BIT(call)))
		return true;
	end_call();
	return false;
}

void forbid_calls(call_set calls, bool in_all_threads)
{
	agent.forbidden_calls |= calls;
	for (uint32_t i = 0;
	     calls && in_all_threads && agent.calls_under_way && i < SPINS_FOR_OTHER_THREADS; i++)
		relax_processor();
}

static long make_call(enum own_call call, uint64_t first, uint64_t second, uint64_t third)
{
	uint64_t words[SYSCALL_WORDS];

	own_call_words(call, (const uint64_t[]){ first, second, third }, words);
	return system_call((long)words[0], words[1], words[2], words[3], words[4], words[5],
			   words[6]);
}

long own_call(enum own_call call, uint64_t first, uint64_t second, uint64_t third)
{
	if (call >= OWN_CALL_COUNT || !begin_call(call))
		return -EPERM;

	long result = make_call(call, first, second, third);

	end_call();
	return result;
}

uint64_t read_monotonic_clock(void)
{
	struct timespec now = { 0 };
	int (*from_vdso)(clockid_t, struct timespec *) = pointer_to(agent.settings.clock_gettime);

	if (from_vdso)
		from_vdso(CLOCK_MONOTONIC, &now);
	else
		OWN_CALL(CALL_READ_CLOCK, &now);
	return (uint64_t)now.tv_sec * 1000000000 + (uint64_t)now.tv_nsec;
}

void wake_all(_Atomic uint32_t *word)
{
	OWN_CALL(CALL_WAKE, word);
}

/* A recorder that cannot be woken looks by itself soon enough. */
void wake_recorder(void)
{
	if (atomic_exchange(&agent_session()->doorbell, 0))
		wake_all(&agent_session()->doorbell);
}

void wait_on(_Atomic uint32_t *word, uint32_t value)
{
	struct timespec limit = { .tv_nsec = 20000000 };

	if (OWN_CALL(CALL_WAIT, word, value, &limit) != -EPERM || OWN_CALL(CALL_YIELD) == 0)
		return;
	for (uint32_t i = 0; i < SPINS_IN_A_WAIT && *word == value; i++)
		relax_processor();
}

/* It counts as one call until the mask is restored, which must not be forbidden in between. */
uint64_t block_signals(void)
{
	uint64_t all = UINT64_MAX;
	uint64_t before = NOT_BLOCKED;

	if (!begin_call(CALL_SET_SIGNAL_MASK))
		return NOT_BLOCKED;
	make_call(CALL_SET_SIGNAL_MASK, (uintptr_t)&all, (uintptr_t)&before, 0);
	if (before == NOT_BLOCKED)
		end_call();
	return before;
}

void restore_signals(uint64_t mask)
{
	if (mask == NOT_BLOCKED)
		return;
	make_call(CALL_SET_SIGNAL_MASK, (uintptr_t)&mask, 0, 0);
	end_call();
}
