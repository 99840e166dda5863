/* Threads under ptrace. */
#include "utils/recording/process/held_thread.h"

#include <errno.h>
#include <sched.h>
#include <sys/ptrace.h>
#include <sys/syscall.h>
#include <sys/wait.h>
#include <unistd.h>

#include "utils/protocol/seccomp_filter.h"
#include "utils/recording/process/proc.h"

/* A thread in an uninterruptible sleep does not stop; tracer gives up on it after some seconds. */
#define YIELDS_BEFORE_SLEEP 2000
#define SLEEP_MICROSECONDS 100
#define SLEEPS_BEFORE_GIVING_UP 50000

static long request(enum __ptrace_request what, pid_t tid, uintptr_t data)
{
	return syscall(SYS_ptrace, what, tid, 0, data);
}

bool thread_seize(struct held_thread *thread)
{
	thread->signal = 0;
	if (request(PTRACE_SEIZE, thread->tid, PTRACE_O_TRACEEXEC | PTRACE_O_TRACESYSGOOD) != 0)
		return false;
	note_wait(thread->tid, &thread->wait);
	return request(PTRACE_INTERRUPT, thread->tid, 0) == 0;
}

bool wait_fails_when_stopped(uint64_t number)
{
	static const uint64_t waits[] = {
		SYS_epoll_pwait,     SYS_epoll_pwait2, SYS_semop,  SYS_semtimedop,
		SYS_rt_sigtimedwait, SYS_io_getevents, SYS_accept, SYS_accept4,
		SYS_recvfrom,	     SYS_recvmsg,      SYS_read,   OWN_WAITS
	};

	for (size_t i = 0; i < COUNT_OF(waits); i++)
		if (number == waits[i])
			return true;
	return false;
}

/* STOP_TIMED_OUT while there is nothing to report. */
static enum stop_kind poll_thread(struct held_thread *thread)
{
	siginfo_t info = { 0 };

	if (waitid(P_PID, (id_t)thread->tid, &info,
		   WEXITED | WSTOPPED | WNOHANG | WNOWAIT | __WALL) != 0) {
		/* An exec gives the thread its process's id. */
		bool may_have_new_id = thread->tid != thread->pid;

		thread->tid = thread->pid;
		return may_have_new_id ? STOP_TIMED_OUT : STOP_GONE;
	}
	if (!info.si_pid)
		return STOP_TIMED_OUT;
	if (info.si_code != CLD_TRAPPED && info.si_code != CLD_STOPPED) {
		if (thread->tid != thread->pid ||
		    status_number(thread->pid, "PPid", 10) != (uint64_t)getpid())
			waitpid(thread->tid, NULL, __WALL);
		return STOP_GONE;
	}
	/* The stop is not consumed, so that its signal is still delivered if tracer dies. */
	if (info.si_status >> 8 == PTRACE_EVENT_EXEC) {
		waitpid(thread->tid, NULL, __WALL);
		return STOP_EXEC;
	}
	if (info.si_status >> 8 == PTRACE_EVENT_STOP)
		return STOP_INTERRUPT;
	if (info.si_status == (SIGTRAP | 0x80)) {
		waitpid(thread->tid, NULL, __WALL);
		return STOP_SYSCALL;
	}
	thread->signal = info.si_status;
	return STOP_SIGNAL;
}

static bool may_call_restart(const struct held_thread *thread)
{
	static const struct own_call_form restart =
		CALL_FORM(restart_syscall, VARIES, VARIES, VARIES, VARIES, VARIES, VARIES);
	call_set forbidden = 0;

	if (thread->is_unconfined || !filter_count_of(thread->tid))
		return true;
	return thread_run_filters(thread, &restart, 1, &forbidden)
		       ? !forbidden
		       : has_container_filter_only(thread->tid);
}

static enum stop_kind wait_for_stop(struct held_thread *thread)
{
	enum stop_kind stop = STOP_TIMED_OUT;

	for (int i = 0; i < YIELDS_BEFORE_SLEEP + SLEEPS_BEFORE_GIVING_UP; i++) {
		stop = poll_thread(thread);
		if (stop != STOP_TIMED_OUT)
			break;
		if (i < YIELDS_BEFORE_SLEEP)
			sched_yield();
		else
			usleep(SLEEP_MICROSECONDS);
	}
	return stop;
}

/* From the entry of a timed wait, or of restart_syscall in its place, to its end. */
static void replace_restart_call(struct held_thread *thread, struct thread_state *state,
				 const struct thread_state *first)
{
	state_repeat_call(state, first);
	thread_set_state(thread, state);
	request(PTRACE_INTERRUPT, thread->tid, 0);
	thread_resume_to_syscall(thread);
	if (wait_for_stop(thread) != STOP_SYSCALL || !thread_get_state(thread, state))
		return;
	state_avoid_restart_call(state, thread->restarts_waits);
	thread_set_state(thread, state);
}

/* It enters its wait again, which a second interruption ends at once. */
void thread_reveal_restart(struct held_thread *thread)
{
	struct thread_state first, state;

	if (thread->signal || !thread_get_state(thread, &first) ||
	    !state_hides_restart_call(&first))
		return;
	thread_resume_to_syscall(thread);
	if (wait_for_stop(thread) != STOP_SYSCALL)
		return;
	/* Also a wait that only begins now would go on by restart_syscall. */
	if (thread_get_state(thread, &state) && !may_call_restart(thread))
		replace_restart_call(thread, &state, &first);
	request(PTRACE_INTERRUPT, thread->tid, 0);
	request(PTRACE_CONT, thread->tid, 0);
	wait_for_stop(thread);
}

/* A stop must neither fail a wait, nor have it go on by a call that a seccomp filter kills for. */
static void mend_wait(struct held_thread *thread, enum stop_kind stop)
{
	struct thread_state state;

	if (!thread_get_state(thread, &state))
		return;
	if (state_hides_restart_call(&state) && !may_call_restart(thread)) {
		thread_reveal_restart(thread);
		return;
	}
	if (state_needs_restart_call(&state) && !may_call_restart(thread))
		state_avoid_restart_call(&state, thread->restarts_waits);
	else if (stop != STOP_INTERRUPT ||
		 (!thread->restarts_waits && state_is_in_go_poller(&state)) ||
		 !state_restart_wait(&state, &thread->wait))
		return;
	thread_set_state(thread, &state);
}

enum stop_kind thread_wait(struct held_thread *thread)
{
	enum stop_kind stop = wait_for_stop(thread);

	if (stop == STOP_INTERRUPT || stop == STOP_SIGNAL)
		mend_wait(thread, stop);
	return stop;
}

void thread_resume_to_syscall(struct held_thread *thread)
{
	request(PTRACE_SYSCALL, thread->tid, (uintptr_t)thread->signal);
	thread->signal = 0;
}

enum stop_kind thread_step(struct held_thread *thread)
{
	thread_resume_to_syscall(thread);
	return thread_wait(thread);
}

void thread_release(struct held_thread *thread)
{
	fail_wait_for_signal(&thread->wait, thread->signal);
	if (request(PTRACE_DETACH, thread->tid, (uintptr_t)thread->signal) == 0)
		return;
	/* Only a stopped thread can be let go, and a dead one must be collected. */
	request(PTRACE_INTERRUPT, thread->tid, 0);
	if (thread_wait(thread) != STOP_GONE)
		request(PTRACE_DETACH, thread->tid, (uintptr_t)thread->signal);
}

void thread_kill_with_tracer(const struct held_thread *thread)
{
	request(PTRACE_SETOPTIONS, thread->tid, PTRACE_O_TRACESYSGOOD | PTRACE_O_EXITKILL);
}

void thread_kill(struct held_thread *thread)
{
	/* kill() would need more than the permission to ptrace. */
	if (request(PTRACE_KILL, thread->tid, 0) == 0)
		TEMP_FAILURE_RETRY(waitpid(thread->tid, NULL, __WALL));
}

bool thread_get_state(const struct held_thread *thread, struct thread_state *state)
{
	return state_read(thread->tid, state);
}

bool thread_set_state(const struct held_thread *thread, const struct thread_state *state)
{
	return state_write(thread->tid, state);
}

void thread_deliver_signals(struct held_thread *thread)
{
	while (thread->signal) {
		fail_wait_for_signal(&thread->wait, thread->signal);
		request(PTRACE_INTERRUPT, thread->tid, 0);
		request(PTRACE_CONT, thread->tid, (uintptr_t)thread->signal);
		thread->signal = 0;
		thread_wait(thread);
	}
}

bool thread_poke(const struct held_thread *thread, uint64_t address, uint64_t word)
{
	return syscall(SYS_ptrace, PTRACE_POKETEXT, thread->tid, address, word) == 0;
}

bool thread_run_filters(const struct held_thread *thread, const struct own_call_form *forms,
			size_t count, call_set *forbidden)
{
	struct sock_filter steps[BPF_MAXINSNS];
	long length = 0;

	for (uint64_t index = 0; (length = syscall(SYS_ptrace, PTRACE_SECCOMP_GET_FILTER,
						   thread->tid, index, steps)) > 0;
	     index++)
		for (size_t i = 0; i < count; i++)
			if (!filter_allows(steps, (uint32_t)length, &forms[i]))
				*forbidden |= CALL_BIT(i);
	return errno == ENOENT;
}

void explain_refused_ptrace(pid_t pid, struct error *error)
{
	if (errno == ESRCH || errno == ENOENT)
		error_set(error, "there is no process %d; check the pid", pid);
	else
		error_set(
			error,
			"ptrace of process %d is not permitted: %s; run as its user with no "
			"debugger on it, set the sysctl kernel.yama.ptrace_scope to 0 (1 is enough "
			"to start a program), and in a container allow ptrace "
			"(--cap-add=SYS_PTRACE)",
			pid, strerror(errno));
}
