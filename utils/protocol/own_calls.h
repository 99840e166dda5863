/*
 * Every system call that tracer makes in a traced process, and which of them a seccomp filter lets
 * through. Calls are made from this table alone, so what is judged is what is made.
 */
#pragma once

#include <fcntl.h>
#include <linux/filter.h>
#include <linux/futex.h>
#include <linux/seccomp.h>
#include <signal.h>
#include <stdbool.h>
#include <stddef.h>
#include <stdint.h>
#include <sys/file.h>
#include <sys/mman.h>
#include <sys/prctl.h>
#include <sys/resource.h>
#include <sys/syscall.h>
#include <time.h>

#include "machine/system_call.h"

enum own_call {
	/* The agent's. It can do without all but the last two. */
	CALL_GET_PID,
	CALL_GET_TID,
	CALL_GET_PARENT,
	CALL_STAT,
	CALL_WAIT,
	CALL_WAKE,
	CALL_YIELD,
	CALL_SET_SIGNAL_MASK,
	CALL_GET_SIGNAL_STACK,
	CALL_CHECK_THREAD,
	CALL_READ_MEMORY,
	CALL_GET_USAGE,
	CALL_GET_SOCKET_NAME,
	CALL_GET_PEER_NAME,
	CALL_READ_CLOCK,      /* which few machines need */
	CALL_LIMIT_ADDRESSES, /* only as the program is about to make the same */
	/* Those that the recorder has the process make. */
	CALL_MAP_DATA,
	CALL_MAP_AGENT,
	CALL_MAP_TRAMPOLINES,
	CALL_MAP_SESSION,
	CALL_WIPE_ON_FORK,
	CALL_USE_HUGE_PAGES,
	CALL_UNMAP,
	CALL_CREATE_SESSION,
	CALL_OPEN_SESSION,
	CALL_SHARE_LOCK,
	CALL_CLOSE,
	CALL_OPEN_CODE,
	CALL_CLOSE_CODE,
	CALL_LOCK,
	CALL_LOCK_ON_FAULT,
	CALL_UNLOCK,
	CALL_LOCK_ALL,
	CALL_UNLOCK_ALL,
	CALL_GROW_PAGE,
	CALL_GROW_PAGE_AT,
	CALL_SET_SIGNAL_ACTION,
	CALL_ALLOW_PTRACER,
	OWN_CALL_COUNT,
};

typedef uint64_t call_set;

#define CALL_BIT(call) ((call_set)1 << (call))
_Static_assert(OWN_CALL_COUNT < 64, "a set of calls is one word");
#define AGENT_CALLS (CALL_BIT(CALL_MAP_DATA) - 1)
#define DISPENSABLE_CALLS (CALL_BIT(CALL_READ_CLOCK) - 1)
#define ALL_CALLS (CALL_BIT(OWN_CALL_COUNT) - 1)

/* An argument that the caller gives. Passed as it is, it makes each of these calls fail or idle. */
#define VARIES (-2)

struct own_call_form {
	char name[18];
	int16_t number;
	int32_t arguments[SYSCALL_WORDS - 1];
};

// clang-format off
#define CALL_FORM(name, ...) { #name, SYS_##name, { __VA_ARGS__ } }
// clang-format on
#define PRIVATE_MEMORY (MAP_PRIVATE | MAP_ANONYMOUS)

static const struct own_call_form own_calls[OWN_CALL_COUNT] = {
	[CALL_GET_PID] = CALL_FORM(getpid, 0),
	[CALL_GET_TID] = CALL_FORM(gettid, 0),
	[CALL_GET_PARENT] = CALL_FORM(getppid, 0),
	[CALL_STAT] = CALL_FORM(newfstatat, AT_FDCWD, VARIES, VARIES),
	[CALL_WAIT] = CALL_FORM(futex, VARIES, FUTEX_WAIT, VARIES, VARIES),
	[CALL_WAKE] = CALL_FORM(futex, VARIES, FUTEX_WAKE, INT32_MAX),
	[CALL_YIELD] = CALL_FORM(sched_yield, 0),
	[CALL_SET_SIGNAL_MASK] =
		CALL_FORM(rt_sigprocmask, SIG_SETMASK, VARIES, VARIES, sizeof(uint64_t)),
	[CALL_GET_SIGNAL_STACK] = CALL_FORM(sigaltstack, 0, VARIES),
	[CALL_CHECK_THREAD] = CALL_FORM(tgkill, VARIES, VARIES, 0),
	[CALL_READ_MEMORY] = CALL_FORM(process_vm_readv, VARIES, VARIES, 1, VARIES, 1),
	[CALL_GET_USAGE] = CALL_FORM(getrusage, RUSAGE_SELF, VARIES),
	[CALL_GET_SOCKET_NAME] = CALL_FORM(getsockname, VARIES, VARIES, VARIES),
	[CALL_GET_PEER_NAME] = CALL_FORM(getpeername, VARIES, VARIES, VARIES),
	[CALL_LIMIT_ADDRESSES] = CALL_FORM(prlimit64, 0, RLIMIT_AS, VARIES, VARIES),
	[CALL_READ_CLOCK] = CALL_FORM(clock_gettime, CLOCK_MONOTONIC, VARIES),
	[CALL_MAP_DATA] = CALL_FORM(mmap, 0, VARIES, PROT_READ | PROT_WRITE,
				    PRIVATE_MEMORY | MAP_NORESERVE, -1),
	[CALL_MAP_AGENT] = CALL_FORM(mmap, VARIES, VARIES, PROT_READ | PROT_EXEC,
				     PRIVATE_MEMORY | MAP_FIXED, -1),
	[CALL_MAP_TRAMPOLINES] = CALL_FORM(mmap, VARIES, VARIES, PROT_READ | PROT_EXEC,
					   PRIVATE_MEMORY | MAP_FIXED_NOREPLACE, -1),
	[CALL_MAP_SESSION] = CALL_FORM(mmap, VARIES, VARIES, PROT_READ | PROT_WRITE,
				       MAP_SHARED | MAP_FIXED, VARIES),
	[CALL_WIPE_ON_FORK] = CALL_FORM(madvise, VARIES, VARIES, MADV_WIPEONFORK),
	[CALL_USE_HUGE_PAGES] = CALL_FORM(madvise, VARIES, VARIES, MADV_HUGEPAGE),
	[CALL_UNMAP] = CALL_FORM(munmap, VARIES, VARIES),
	[CALL_CREATE_SESSION] = CALL_FORM(memfd_create, VARIES, MFD_CLOEXEC | MFD_ALLOW_SEALING),
	[CALL_OPEN_SESSION] = CALL_FORM(openat, AT_FDCWD, VARIES, O_RDWR | O_CLOEXEC),
	[CALL_SHARE_LOCK] = CALL_FORM(flock, VARIES, LOCK_SH),
	[CALL_CLOSE] = CALL_FORM(close, VARIES),
	[CALL_OPEN_CODE] = CALL_FORM(mprotect, VARIES, VARIES, PROT_READ | PROT_WRITE | PROT_EXEC),
	[CALL_CLOSE_CODE] = CALL_FORM(mprotect, VARIES, VARIES, PROT_READ | PROT_EXEC),
	[CALL_LOCK] = CALL_FORM(mlock, VARIES, VARIES),
	[CALL_LOCK_ON_FAULT] = CALL_FORM(mlock2, VARIES, VARIES, MLOCK_ONFAULT),
	[CALL_UNLOCK] = CALL_FORM(munlock, VARIES, VARIES),
	[CALL_LOCK_ALL] = CALL_FORM(mlockall, VARIES),
	[CALL_UNLOCK_ALL] = CALL_FORM(munlockall, 0),
	[CALL_GROW_PAGE] = CALL_FORM(mremap, VARIES, 1, VARIES, MREMAP_MAYMOVE),
	[CALL_GROW_PAGE_AT] =
		CALL_FORM(mremap, VARIES, 1, VARIES, MREMAP_MAYMOVE | MREMAP_FIXED, VARIES),
	[CALL_SET_SIGNAL_ACTION] =
		CALL_FORM(rt_sigaction, VARIES, VARIES, VARIES, sizeof(uint64_t)),
	[CALL_ALLOW_PTRACER] = CALL_FORM(prctl, PR_SET_PTRACER, VARIES),
};

#define MOST_GIVEN_ARGUMENTS 3

/* The number and the arguments, with each VARIES replaced by the next of `given`. */
static inline void own_call_words(enum own_call call, const uint64_t given[MOST_GIVEN_ARGUMENTS],
				  uint64_t words[SYSCALL_WORDS])
{
	const struct own_call_form *form = &own_calls[call];
	size_t next = 0;

	words[0] = (uint64_t)form->number;
	for (size_t i = 1; i < SYSCALL_WORDS; i++)
		words[i] = form->arguments[i - 1] == VARIES && next < MOST_GIVEN_ARGUMENTS
				   ? given[next++]
				   : (uint64_t)(int64_t)form->arguments[i - 1];
}
