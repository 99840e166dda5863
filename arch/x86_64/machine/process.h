/* Another process's threads, as ptrace shows them. */
#pragma once

#include <stdbool.h>
#include <stddef.h>
#include <stdint.h>
#include <sys/types.h>
#include <sys/user.h>

#include "machine/system_call.h"

struct thread_state {
	struct user_regs_struct registers;
};

/* Of a thread that ptrace has stopped. */
bool state_read(pid_t tid, struct thread_state *state);
bool state_write(pid_t tid, const struct thread_state *state);

static inline uint64_t state_pc(const struct thread_state *state)
{
	return state->registers.rip;
}

static inline void state_set_pc(struct thread_state *state, uint64_t pc)
{
	state->registers.rip = pc;
}

static inline uint64_t state_sp(const struct thread_state *state)
{
	return state->registers.rsp;
}

static inline uint64_t state_thread_pointer(const struct thread_state *state)
{
	return state->registers.fs_base;
}

static inline bool state_is_in_system_call(const struct thread_state *state)
{
	return (long)state->registers.orig_rax >= 0;
}

static inline long state_syscall_result(const struct thread_state *state)
{
	return (long)state->registers.rax;
}

/* At a stop on entry to a system call. */
void state_syscall(const struct thread_state *state, uint64_t call[SYSCALL_WORDS]);

/* True in the kind of system call in which Go's runtime waits for the network and its timers. */
bool state_is_in_go_poller(const struct thread_state *state);

/* True if it made a wait that a ptrace stop cut short with EINTR start over instead. */
bool state_restart_wait(struct thread_state *state);

/* True in a timed wait that the kernel would go on with by the system call restart_syscall. */
bool state_needs_restart_call(const struct thread_state *state);

/* Has that wait start over, or else fail with EINTR. */
void state_avoid_restart_call(struct thread_state *state, bool starts_over);

/* Does what the kernel would to restart an interrupted system call, so that it need not. */
void state_settle(struct thread_state *state);

#define SYSCALL_STUB_SIZE 144

/* Where a thread is once the stub's system call has returned. */
#define SYSCALL_STUB_RETURN 2

/*
 * Writes code that makes a system call and then resumes the settled state by itself, so that
 * the thread is unharmed if its tracer dies. With `makes_process`, the new process exits instead.
 * Returns the state that runs it from `address`.
 */
struct thread_state syscall_stub(const struct thread_state *settled,
				 const uint64_t call[SYSCALL_WORDS], bool makes_process,
				 uint64_t address, uint8_t stub[SYSCALL_STUB_SIZE]);

/* True for bytes that are unused, or hold a stub that was left behind. */
bool syscall_stub_fits(const uint8_t bytes[SYSCALL_STUB_SIZE]);

/* True if words[0] may be the program counter in a signal frame; this many words must follow. */
#define SIGNAL_FRAME_WORDS 3
bool is_signal_frame_pc(const uint64_t *words);

/* The stack pointer in that frame is the word before. */
static inline uint64_t signal_frame_sp(const uint64_t *words)
{
	return words[-1];
}

/* The thread's table of thread-local blocks, as glibc lays it out. */
#define TLS_TABLE_OFFSET 8
#define TLS_TABLE_ENTRY_SIZE 16

/* Where a static program's thread-local block starts, from the thread pointer. */
int64_t static_tls_offset(uint64_t size, uint64_t alignment);

/* AddressSanitizer maps its shadow memory from just above here, and aborts if that is taken. */
#define SANITIZER_SHADOW_START ((uint64_t)0x7fff0000)

#define VDSO_CLOCK_SYMBOL "__vdso_clock_gettime"
