/* What each machine can tell of a stopped thread, and do to it, beyond machine/process.h. */
#pragma once

#include "machine/process.h"
#include "utils/base/buffer.h"

/* In held_thread.c: whether any stop makes this system call fail with EINTR. */
bool wait_fails_when_stopped(uint64_t number);

/* Of a thread that ptrace has stopped. */
bool state_read(pid_t tid, struct thread_state *state);
bool state_write(pid_t tid, const struct thread_state *state);

/* The registers beyond the state that a system call would clear, if any are in use. */
void vectors_read(pid_t tid, struct buffer *vectors);
void vectors_write(pid_t tid, const struct buffer *vectors);

/* At a stop on entry to a system call. */
void state_syscall(const struct thread_state *state, uint64_t call[SYSCALL_WORDS]);

/* True in the kind of system call in which Go's runtime waits for the network and its timers. */
bool state_is_in_go_poller(const struct thread_state *state);

/* Just before the thread is interrupted: notes what the stop will hide of its wait. */
void note_wait(pid_t tid, struct noted_wait *noted);

/* True if it made a wait that the stop cut short with EINTR start over instead. */
bool state_restart_wait(struct thread_state *state, struct noted_wait *noted);

/* Before the thread runs on: has that wait fail after all, if a handler is about to run. */
void fail_wait_for_signal(const struct noted_wait *noted, int signal);

/* True if only the entry to its next system call can tell whether that is restart_syscall. */
bool state_hides_restart_call(const struct thread_state *state);

/* True in a timed wait that the kernel would go on with by the system call restart_syscall. */
bool state_needs_restart_call(const struct thread_state *state);

/* At the entry to that hidden call: makes the call of the first stop instead. */
void state_repeat_call(struct thread_state *state, const struct thread_state *first);

/* At the end of such a wait: has it start over, or else fail with EINTR. */
void state_avoid_restart_call(struct thread_state *state, bool starts_over);

/* Does what the kernel would to restart an interrupted system call, so that it need not. */
void state_settle(struct thread_state *state);

/* Its last word is left free. */
#define SYSCALL_STUB_SIZE 144

/*
 * Writes code that makes a system call and then resumes the settled state by itself, so that
 * the thread is unharmed if its tracer dies. With `makes_process`, the new process exits instead.
 * Returns the state that runs it from `address`.
 */
struct thread_state syscall_stub(const struct thread_state *settled,
				 const uint64_t call[SYSCALL_WORDS], bool makes_process,
				 uint64_t address, uint8_t stub[SYSCALL_STUB_SIZE]);
