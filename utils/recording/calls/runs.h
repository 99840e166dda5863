/*
 * Takes runs of calls for their tasks. Where there are workers, they encode each chunk's runs ahead
 * of time, and all that is left to do in order is to check what each run assumed.
 */
#pragma once

#include "utils/base/workers.h"
#include "utils/recording/calls/run_encoder.h"

struct prepared_chunk;

/* A thread's chunks that were given to the workers in this round, oldest first. */
struct prepared_chunks {
	struct prepared_chunk *first, *last;
	VECTOR(uint64_t) breaks; /* rising times that no run may span; fixed while it has chunks */
};

struct runs {
	struct site_table *sites;
	struct workers *workers;
	const struct timeline *timeline; /* NULL if calls are untimed */
	struct run_batch own;
	struct prepared_chunks spare;
};

void runs_free(struct runs *runs);

void runs_prepare(struct runs *runs, struct prepared_chunks *chunks, const struct record *first,
		  const struct record *end);

/* Before the memory of the oldest is used again. */
void runs_drop_oldest(struct runs *runs, struct prepared_chunks *chunks);
bool prepared_chunks_start_in(const struct prepared_chunks *chunks, const struct record *chunk);

/* The run that was prepared from `next` on, or NULL. */
const struct encoded_run *runs_prepared_at(struct runs *runs, struct prepared_chunks *chunks,
					   const struct record *next);

struct run_bounds {
	const struct record *next, *end;
	uint64_t latest;
};

/* False if the task's next records need the general path. */
bool task_can_run(const struct task *task);

/* Both need that, and return the first record that they did not take. */
const struct record *runs_take_prepared(struct runs *runs, struct prepared_chunks *chunks,
					struct task *task, struct run_bounds bounds);
const struct record *runs_take(struct runs *runs, struct task *task, struct run_bounds bounds);
