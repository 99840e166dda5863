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

/* Here a stop hides nothing. */
struct noted_wait {
	bool unused;
};

/* The waits that only this machine has. */
#define OWN_WAITS SYS_epoll_wait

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

/* No register holds a return address. */
static inline uint64_t state_link(const struct thread_state *state)
{
	(void)state;
	return 0;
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

/* Where a thread is once the stub's system call has returned. */
#define SYSCALL_STUB_RETURN 2

/* True if words[0] may be the program counter in a signal frame; this many words must follow. */
#define SIGNAL_FRAME_WORDS 3
bool is_signal_frame_pc(const uint64_t *words);

/* The stack pointer in that frame is the word before. */
static inline uint64_t signal_frame_sp(const uint64_t *words)
{
	return words[-1];
}

static inline uint64_t signal_frame_link(const uint64_t *words)
{
	(void)words;
	return 0;
}

/* The C library's struct for a thread starts at the thread pointer, and its variables lie below. */
#define THREAD_ENDS_AT_POINTER 0

/* Whether mprotect would take a guard off the pages of code. */
#define MPROTECT_DROPS_GUARDS 0

/* The thread's table of thread-local blocks, as glibc lays it out. */
#define TLS_TABLE_OFFSET 8
#define TLS_TABLE_ENTRY_SIZE 16

/* Where a static program's thread-local block starts, from the thread pointer. */
int64_t static_tls_offset(uint64_t size, uint64_t alignment);

/* AddressSanitizer maps its shadow memory from just above here, and aborts if that is taken. */
#define SANITIZER_SHADOW_START ((uint64_t)0x7fff0000)

#define VDSO_CLOCK_SYMBOL "__vdso_clock_gettime"
