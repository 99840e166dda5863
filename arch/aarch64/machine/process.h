/* Another process's threads, as ptrace shows them. */
#pragma once

#include <stdbool.h>
#include <stddef.h>
#include <stdint.h>
#include <sys/types.h>
#include <sys/user.h>

#include "machine/system_call.h"

/*
 * Before a stop, the kernel moves a thread whose system call is to be made again back to its svc,
 * and forgets that it was in one. So the code around the program counter has to tell.
 */
struct thread_state {
	struct user_regs_struct registers;
	uint64_t thread_pointer;
	bool is_before_call, is_after_call;
	bool changes_call; /* writing the state then makes the kernel's call in progress this one */
	int call;
};

/* A result replaces a call's first argument, which ptrace then cannot give. */
struct noted_wait {
	uint64_t call[SYSCALL_WORDS], sp, pc; /* the last is 0 if nothing is noted */
	uint64_t sleeps;		      /* of the thread so far */
	pid_t tid;
	bool is_restarted;
};

#define OWN_WAITS

static inline uint64_t state_pc(const struct thread_state *state)
{
	return state->registers.pc;
}

static inline void state_set_pc(struct thread_state *state, uint64_t pc)
{
	state->registers.pc = pc;
}

static inline uint64_t state_sp(const struct thread_state *state)
{
	return state->registers.sp;
}

static inline uint64_t state_link(const struct thread_state *state)
{
	return state->registers.regs[30];
}

static inline uint64_t state_thread_pointer(const struct thread_state *state)
{
	return state->thread_pointer;
}

static inline bool state_is_in_system_call(const struct thread_state *state)
{
	return state->is_before_call || state->is_after_call;
}

static inline long state_syscall_result(const struct thread_state *state)
{
	return (long)state->registers.regs[0];
}

/* Where a thread is once the stub's system call has returned. */
#define SYSCALL_STUB_RETURN 4

/* The flags follow the program counter, then padding, and then the head of the vector registers. */
#define SIGNAL_FRAME_WORDS 4

static inline bool is_signal_frame_pc(const uint64_t *words)
{
	const uint64_t mode = 0x1f, vectors_mark = 0x46508001, vectors_size = 0x210;

	return !(words[1] & mode) && words[3] == (vectors_size << 32 | vectors_mark);
}

static inline uint64_t signal_frame_sp(const uint64_t *words)
{
	return words[-1];
}

static inline uint64_t signal_frame_link(const uint64_t *words)
{
	return words[-2];
}

/* The C library's struct for a thread lies below the thread pointer, and its variables above. */
#define THREAD_ENDS_AT_POINTER 1

/* It would clear PROT_BTI, and landing pads would no longer be checked. */
#define MPROTECT_DROPS_GUARDS 1

#define TLS_TABLE_OFFSET 0
#define TLS_TABLE_ENTRY_SIZE 16

/* A static program's thread-local block follows two words of the C library's. */
static inline int64_t static_tls_offset(uint64_t size, uint64_t alignment)
{
	(void)size;
	return alignment > 16 ? (int64_t)alignment : 16;
}

#define SANITIZER_SHADOW_START ((uint64_t)1 << 36)

#define VDSO_CLOCK_SYMBOL "__kernel_clock_gettime"
