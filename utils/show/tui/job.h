/* Long work on a thread of its own, so that keys are answered meanwhile. */
#pragma once

#include "utils/base/thread.h"
#include <stdatomic.h>
#include <stdbool.h>

struct background_job {
	void (*work)(void *context);
	void *context;
	int bell;      /* an eventfd, which is rung when the work is done */
	bool is_bulky; /* it should yield the processor to other jobs */
	/* The rest is for job.c. */
	pthread_t thread;
	bool is_running, has_thread;
	atomic_bool is_done;
};

/* Where no thread can be had, it does the work before it returns. */
void job_start(struct background_job *job);

/* True once for each job that is done; what the work wrote may then be read. */
bool job_collect(struct background_job *job);
