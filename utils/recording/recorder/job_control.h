/* Stops tracer while its program is stopped, since the shell sees only tracer. */
#pragma once

#include "utils/recording/process/channel.h"

struct job {
	pid_t program; /* a child of tracer's */
	struct channel *channel;
	uint64_t next_stop; /* the earliest */
};

/* The signal by which tracer is to stop now, or 0. */
int job_stop_signal(const struct job *job);

/* Returns once either of the two has been continued, or another process needs the recorder. */
void job_stop(struct job *job, int stop_signal);
