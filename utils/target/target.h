/* A process that is being prepared, whether through ptrace or through its own agent. */
#pragma once

#include <sys/syscall.h>
#include <sys/types.h>

#include "machine/process.h"
#include "utils/base/error.h"

struct target {
	pid_t pid, tid;
	uint64_t thread_pointer; /* of that thread; 0 before it has one */
	bool (*read)(struct target *target, uint64_t address, void *bytes, size_t size);
	bool (*write)(struct target *target, uint64_t address, const void *bytes, size_t size);
	/* Writes to pages that are, and stay, executable and read-only. */
	bool (*write_code)(struct target *target, uint64_t address, const void *bytes, size_t size);
	/* Returns a negative errno on failure. */
	long (*syscall)(struct target *target, const uint64_t call[SYSCALL_WORDS]);
};

#define TARGET_SYSCALL(target, ...)                                                                \
	((target)->syscall(target, (const uint64_t[SYSCALL_WORDS]){ __VA_ARGS__ }))

#define PAGE_BYTES ((uint64_t)4096)

/* Says that the process could not be changed, by a negative errno. */
bool fail_in_process(const struct target *target, const char *what, long failure,
		     struct error *error);
