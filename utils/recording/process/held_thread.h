/* Threads under ptrace. tracer holds them only while it prepares them, never while they run. */
#pragma once

#include <sys/types.h>

#include "utils/base/error.h"
#include "utils/protocol/own_calls.h"
#include "utils/recording/process/thread_state.h"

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
	bool restarts_waits; /* not the runtime's own in Go: it would fire its timers late */
	bool is_unconfined;  /* known just now, which spares a look while it stands still */
	struct noted_wait wait;
};

/* Starts to trace the thread and asks it to stop. Sets errno on failure. */
bool thread_seize(struct held_thread *thread);

/* A child of this process that has ended is left for its exit status to be collected. */
enum stop_kind thread_wait(struct held_thread *thread);

/* Lets it run to its next system call's entry or exit, and waits. */
enum stop_kind thread_step(struct held_thread *thread);
void thread_resume_to_syscall(struct held_thread *thread);
void thread_release(struct held_thread *thread);

/* Has the kernel kill it if tracer ends. */
void thread_kill_with_tracer(const struct held_thread *thread);

/* Ends its process, whoever's that is, and waits until it is gone. */
void thread_kill(struct held_thread *thread);

bool thread_get_state(const struct held_thread *thread, struct thread_state *state);
bool thread_set_state(const struct held_thread *thread, const struct thread_state *state);

/* Lets it take the signal that it stopped for, and any that follow, and stops it again. */
void thread_deliver_signals(struct held_thread *thread);

/* Before its registers are borrowed: makes them show how a timed wait is to go on. */
void thread_reveal_restart(struct held_thread *thread);

/* Writes a word, even to memory that is read-only. */
bool thread_poke(const struct held_thread *thread, uint64_t address, uint64_t word);

/* Sets a bit for each call that its seccomp filters forbid. False if they cannot be read. */
bool thread_run_filters(const struct held_thread *thread, const struct own_call_form *forms,
			size_t count, call_set *forbidden);

/* Says why ptrace was refused, by errno, and what to change. */
void explain_refused_ptrace(pid_t pid, struct error *error);
