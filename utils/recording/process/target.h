/* A process that is being prepared, whether through ptrace or through its own agent. */
#pragma once

#include <unistd.h>

#include "machine/process.h"
#include "utils/base/error.h"
#include "utils/protocol/agent.h"
#include "utils/protocol/own_calls.h"

struct target {
	pid_t pid, tid;
	uint64_t thread_pointer; /* of that thread; 0 before it has one */
	bool (*read)(struct target *target, uint64_t address, void *bytes, size_t size);
	bool (*write)(struct target *target, uint64_t address, const void *bytes, size_t size);
	/* Writes to pages that are, and stay, executable and read-only. */
	bool (*write_code)(struct target *target, uint64_t address, const void *bytes, size_t size);
	long (*call)(struct target *target, enum own_call call,
		     const uint64_t given[MOST_GIVEN_ARGUMENTS]);
	call_set forbidden_calls; /* by its sandbox */
	struct raised_limit address_limit;
	bool has_locked_memory;
};

/* Takes the arguments that vary. A negative errno on failure, and -EPERM if it is forbidden. */
long target_call(struct target *target, enum own_call call,
		 const uint64_t given[MOST_GIVEN_ARGUMENTS]);

#define TARGET_CALL(target, call, ...)                                                             \
	target_call(target, call, (const uint64_t[MOST_GIVEN_ARGUMENTS]){ __VA_ARGS__ })

/* Fails, and names the first one, if the sandbox forbids any of these calls. */
bool target_allows(const struct target *target, call_set calls, struct error *error);

#define PAGE_BYTES ((uint64_t)getpagesize())

/* Says that the process could not be changed, by a negative errno. */
bool fail_in_process(const struct target *target, const char *what, long failure,
		     struct error *error);
