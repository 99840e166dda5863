/* Stops every thread of a running process, so that its code can be changed. */
#pragma once

#include "utils/base/vector.h"
#include "utils/recording/process/tracee.h"

/* A program counter that the process will go on from. */
struct resume_point {
	uint64_t pc;
	size_t thread;
	uint64_t slot; /* its address in a signal frame, or 0 if it is the thread's own register */
	uint64_t sp;
	uint64_t link; /* see state_link() */
	bool is_in_system_call;
};

struct freeze {
	struct tracee *tracee;
	VECTOR(struct held_thread) threads;
	VECTOR(struct resume_point) points;
	uint64_t start;
	bool is_unconfined; /* no thread had a seccomp filter at the start */
};

bool freeze_begin(struct freeze *freeze, struct tracee *tracee, struct error *error);
bool freeze_move(struct freeze *freeze, const struct resume_point *point, uint64_t pc);

/* Returns for how many nanoseconds the process stood still. */
uint64_t freeze_end(struct freeze *freeze);
