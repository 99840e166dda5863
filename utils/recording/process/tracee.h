/* A target that is reached through ptrace of one of its threads. */
#pragma once

#include <sys/uio.h>

#include "utils/recording/process/held_thread.h"
#include "utils/recording/process/target.h"

struct tracee {
	struct target target; /* first, for the methods' sake */
	struct held_thread thread;
	bool is_held;	/* if not, each step that needs it holds the thread for its own length */
	bool is_frozen; /* the thread is held with all the others */
	int memory;	/* /proc/PID/mem, or -1: it opens only for its owner */
	uint64_t stub;
	bool knows_sandbox;
	uint64_t filter_count; /* when target.forbidden_calls was worked out */
};

/* `thread` is held already, or else its tid is 0. */
bool tracee_open(struct tracee *tracee, struct held_thread thread, struct error *error);
bool tracee_hold(struct tracee *tracee, struct error *error);
void tracee_release(struct tracee *tracee);
void tracee_close(struct tracee *tracee);

static inline struct iovec remote_span(uint64_t address, size_t size)
{
	return (struct iovec){ (void *)address, size }; // NOLINT(performance-no-int-to-ptr)
}

/* Returns how many bytes could be read before unmapped memory began. */
size_t tracee_read_some(const struct tracee *tracee, uint64_t address, void *bytes, size_t size);

/* In remote_call.c: has the held thread make a system call. Returns a negative errno on failure. */
long tracee_system_call(struct tracee *tracee, const uint64_t words[SYSCALL_WORDS]);

/* The same for a call that makes a process, which ends at once if it is ever let go. */
long tracee_copy_process(struct tracee *tracee);
