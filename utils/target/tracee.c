/* Threads under ptrace. */
#include "utils/target/tracee.h"

#include <errno.h>
#include <fcntl.h>
#include <sched.h>
#include <stdio.h>
#include <sys/ptrace.h>
#include <sys/wait.h>
#include <unistd.h>

#include "utils/target/maps.h"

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
	return request(PTRACE_SEIZE, thread->tid, PTRACE_O_TRACEEXEC | PTRACE_O_TRACESYSGOOD) ==
		       0 &&
	       request(PTRACE_INTERRUPT, thread->tid, 0) == 0;
}

static bool is_own_child(pid_t pid)
{
	struct buffer status = { 0 };
	const char *parent = read_proc_file(pid, "status", &status)
				     ? strstr(buffer_text(&status), "\nPPid:")
				     : NULL;
	bool is_own = parent && strtol(parent + strlen("\nPPid:"), NULL, 10) == getpid();

	buffer_free(&status);
	return is_own;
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
		if (thread->tid != thread->pid || !is_own_child(thread->pid))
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

enum stop_kind thread_wait(struct held_thread *thread)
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

	struct thread_state state;

	if (stop == STOP_INTERRUPT && thread->restarts_waits && thread_get_state(thread, &state) &&
	    state_restart_wait(&state))
		thread_set_state(thread, &state);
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
	if (request(PTRACE_DETACH, thread->tid, (uintptr_t)thread->signal) == 0)
		return;
	/* Only a stopped thread can be let go, and a dead one must be collected. */
	request(PTRACE_INTERRUPT, thread->tid, 0);
	if (thread_wait(thread) != STOP_GONE)
		request(PTRACE_DETACH, thread->tid, (uintptr_t)thread->signal);
}

bool thread_get_state(const struct held_thread *thread, struct thread_state *state)
{
	return request(PTRACE_GETREGS, thread->tid, (uintptr_t)&state->registers) == 0;
}

bool thread_set_state(const struct held_thread *thread, const struct thread_state *state)
{
	return request(PTRACE_SETREGS, thread->tid, (uintptr_t)&state->registers) == 0;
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

static bool tracee_read(struct target *target, uint64_t address, void *bytes, size_t size)
{
	return pread(((struct tracee *)target)->memory, bytes, size, (off_t)address) ==
	       (ssize_t)size;
}

static bool tracee_write(struct target *target, uint64_t address, const void *bytes, size_t size)
{
	return pwrite(((struct tracee *)target)->memory, bytes, size, (off_t)address) ==
	       (ssize_t)size;
}

/* The unused end of a page of code; the vDSO's is tried first, as it is surely no one's data. */
static bool find_stub_place(struct tracee *tracee)
{
	struct maps maps = { 0 };
	struct error ignored;
	uint8_t bytes[SYSCALL_STUB_SIZE];

	maps_read(&maps, tracee->target.pid, &ignored);
	for (int any = 0; any < 2; any++) {
		vector_for_each(mapping, &maps.mappings) {
			uint64_t place = mapping->end - sizeof(bytes);

			if (!tracee->stub && mapping->is_executable &&
			    (any ? mapping->inode != 0 : strcmp(mapping->path, "[vdso]") == 0) &&
			    tracee_read(&tracee->target, place, bytes, sizeof(bytes)) &&
			    syscall_stub_fits(bytes) &&
			    tracee_write(&tracee->target, place, bytes, sizeof(bytes)))
				tracee->stub = place;
		}
	}
	maps_free(&maps);
	return tracee->stub;
}

/* Signal handlers may run, and make system calls of their own, before the stub does. */
static bool run_stub(struct tracee *tracee, struct thread_state *state)
{
	for (bool has_entered = false;;) {
		enum stop_kind stop = thread_step(&tracee->thread);

		if (stop == STOP_GONE || stop == STOP_TIMED_OUT || stop == STOP_EXEC)
			return false;
		if (stop != STOP_SYSCALL || !thread_get_state(&tracee->thread, state) ||
		    state_pc(state) != tracee->stub + SYSCALL_STUB_RETURN)
			continue;
		if (has_entered)
			return true;
		has_entered = true;
	}
}

static long syscall_while_held(struct tracee *tracee, const uint64_t call[SYSCALL_WORDS])
{
	struct thread_state settled;
	uint8_t stub[SYSCALL_STUB_SIZE];

	if (!tracee->stub && !find_stub_place(tracee))
		return -EACCES;
	/* A handler must see the program's own state, not the stub's. */
	while (tracee->thread.signal) {
		request(PTRACE_INTERRUPT, tracee->thread.tid, 0);
		request(PTRACE_CONT, tracee->thread.tid, (uintptr_t)tracee->thread.signal);
		tracee->thread.signal = 0;
		thread_wait(&tracee->thread);
	}
	if (!thread_get_state(&tracee->thread, &settled))
		return -ESRCH;
	state_settle(&settled);

	struct thread_state state = syscall_stub(&settled, call, tracee->stub, stub);

	if (!tracee_write(&tracee->target, tracee->stub, stub, sizeof(stub)) ||
	    !thread_set_state(&tracee->thread, &state) || !run_stub(tracee, &state) ||
	    !thread_set_state(&tracee->thread, &settled))
		return -ESRCH;
	memset(stub, 0, sizeof(stub));
	tracee_write(&tracee->target, tracee->stub, stub, sizeof(stub));
	return state_syscall_result(&state);
}

static long tracee_syscall(struct target *target, const uint64_t call[SYSCALL_WORDS])
{
	struct tracee *tracee = (struct tracee *)target;
	struct error ignored;

	if (tracee->is_held)
		return syscall_while_held(tracee, call);
	if (!tracee_hold(tracee, &ignored))
		return -ESRCH;

	long result = syscall_while_held(tracee, call);

	tracee_release(tracee);
	return result;
}

bool tracee_open(struct tracee *tracee, struct held_thread thread, struct error *error)
{
	char path[64];

	snprintf(path, sizeof(path), "/proc/%d/mem", thread.pid);
	*tracee = (struct tracee){ .target = { .pid = thread.pid,
					       .tid = thread.pid,
					       .read = tracee_read,
					       .write = tracee_write,
					       .write_code = tracee_write,
					       .syscall = tracee_syscall },
				   .thread = thread,
				   .is_held = thread.tid,
				   .memory = open(path, O_RDWR | O_CLOEXEC) };
	if (tracee->memory < 0)
		explain_refused_ptrace(thread.pid, error);
	return tracee->memory >= 0;
}

bool tracee_hold(struct tracee *tracee, struct error *error)
{
	struct thread_state state;

	tracee->thread.tid = tracee->thread.pid;
	if (!thread_seize(&tracee->thread)) {
		explain_refused_ptrace(tracee->thread.pid, error);
		return false;
	}
	tracee->is_held = true;
	thread_wait(&tracee->thread);
	if (!thread_get_state(&tracee->thread, &state)) {
		tracee_release(tracee);
		return fail(error,
			    "process %d did not stop; it has ended or is stuck in the kernel",
			    tracee->thread.pid);
	}
	tracee->target.thread_pointer = state_thread_pointer(&state);
	return true;
}

void tracee_release(struct tracee *tracee)
{
	if (tracee->is_held)
		thread_release(&tracee->thread);
	tracee->is_held = false;
}

void tracee_close(struct tracee *tracee)
{
	tracee_release(tracee);
	if (tracee->memory >= 0)
		close(tracee->memory);
	tracee->memory = -1;
}
