/*
 * Helper threads that do one thread's work ahead of it. That thread is worker 0, and does whatever
 * it needs that no helper has begun, so all work gets done with any number of them.
 */
#pragma once

#include <stdatomic.h>
#include <stdbool.h>

#define MAX_WORKERS 64

struct work {
	void (*run)(struct work *work, unsigned worker);
	struct work *previous, *next;
	bool is_queued;
	atomic_bool is_done; /* released by its worker, acquired by work_is_done() */
};

struct workers;

struct workers *workers_create(void);

/* No work may be left. */
void workers_free(struct workers *workers);

/* The processors that this process may run on. */
unsigned usable_processors(void);

/* From now on so many work, worker 0 included; fewer if threads cannot be started. */
void workers_employ(struct workers *workers, unsigned count);
unsigned workers_employed(const struct workers *workers);

/* Urgent work goes to the front. Helpers that sleep see it after the next workers_wake(). */
void workers_add(struct workers *workers, struct work *work, bool is_urgent);
void workers_wake(struct workers *workers);

/* True if nobody had begun it, and now nobody will. Otherwise it is done on return. */
bool workers_take_back(struct workers *workers, struct work *work);
void workers_finish(struct workers *workers, struct work *work);

static inline bool work_is_done(const struct work *work)
{
	return atomic_load_explicit(&work->is_done, memory_order_acquire);
}
