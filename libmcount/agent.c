/* The agent's settings, and the little it needs from the kernel. */
#include "libmcount/agent.h"

#include <limits.h>
#include <linux/futex.h>
#include <time.h>

struct agent agent = { .version = AGENT_VERSION };
extern struct agent tracer_agent __attribute__((alias("agent"), visibility("default")));

uint64_t read_monotonic_clock(void)
{
	struct timespec now = { 0 };
	int (*from_vdso)(clockid_t, struct timespec *) = pointer_to(agent.settings.clock_gettime);

	if (from_vdso)
		from_vdso(CLOCK_MONOTONIC, &now);
	else
		SYSCALL(SYS_clock_gettime, CLOCK_MONOTONIC, &now);
	return (uint64_t)now.tv_sec * 1000000000 + (uint64_t)now.tv_nsec;
}

bool recorder_is_listening(void)
{
	struct session *session = agent_session();

	if (!(session->recorder & FUTEX_TID_MASK) || session->version != AGENT_VERSION)
		agent.stopped = true;
	return !agent.stopped;
}

void wake_all(_Atomic uint32_t *word)
{
	SYSCALL(SYS_futex, word, FUTEX_WAKE, INT_MAX);
}

void wake_recorder(void)
{
	if (atomic_exchange(&agent_session()->doorbell, 0))
		wake_all(&agent_session()->doorbell);
}

void wait_on(_Atomic uint32_t *word, uint32_t value)
{
	struct timespec limit = { .tv_nsec = 20000000 };

	SYSCALL(SYS_futex, word, FUTEX_WAIT, value, &limit);
}

uint64_t block_signals(void)
{
	uint64_t all = UINT64_MAX;
	uint64_t before = 0;

	SYSCALL(SYS_rt_sigprocmask, SIG_SETMASK, &all, &before, sizeof(all));
	return before;
}

void restore_signals(uint64_t mask)
{
	SYSCALL(SYS_rt_sigprocmask, SIG_SETMASK, &mask, 0, sizeof(mask));
}
