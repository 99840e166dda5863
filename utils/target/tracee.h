/* Threads under ptrace. tracer holds them only while it prepares them, never while they run. */
#pragma once

#include "utils/base/error.h"
#include "utils/target/target.h"

enum stop_kind {
	STOP_GONE,
	STOP_TIMED_OUT,
	STOP_INTERRUPT,
	STOP_SIGNAL,
	STOP_SYSCALL,
	STOP_EXEC,
};

struct held_thread {
	pid_t pid, tid;
	int signal;	     /* that it stopped for, and gets when it goes on */
	bool restarts_waits; /* not in Go, which takes EINTR well, and would fire its timers late */
};

/* Starts to trace the thread and asks it to stop. Sets errno on failure. */
bool thread_seize(struct held_thread *thread);

/* A child of this process that has ended is left for its exit status to be collected. */
enum stop_kind thread_wait(struct held_thread *thread);

/* Lets it run to its next system call's entry or exit, and waits. */
enum stop_kind thread_step(struct held_thread *thread);
void thread_resume_to_syscall(struct held_thread *thread);
void thread_release(struct held_thread *thread);

bool thread_get_state(const struct held_thread *thread, struct thread_state *state);
bool thread_set_state(const struct held_thread *thread, const struct thread_state *state);

/* Says why ptrace was refused, by errno, and what to change. */
void explain_refused_ptrace(pid_t pid, struct error *error);

/* A target that is reached through one of its threads. */
struct tracee {
	struct target target; /* first, for the methods' sake */
	struct held_thread thread;
	bool is_held; /* if not, each system call holds the thread for its own length */
	int memory;
	uint64_t stub;
};

/* `thread` is held already, or else its tid is 0. */
bool tracee_open(struct tracee *tracee, struct held_thread thread, struct error *error);
bool tracee_hold(struct tracee *tracee, struct error *error);
void tracee_release(struct tracee *tracee);
void tracee_close(struct tracee *tracee);
