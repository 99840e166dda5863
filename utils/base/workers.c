/* Helper threads that do one thread's work ahead of it. */
#include "utils/base/workers.h"

#include <sched.h>
#include <stdlib.h>

#include "utils/base/alloc.h"
#include "utils/base/thread.h"

struct helper {
	struct workers *workers;
	pthread_t thread;
};

struct workers {
	pthread_mutex_t lock;
	pthread_cond_t has_work, has_finished;
	struct work queue; /* the head of a ring */
	unsigned employed, started;
	bool is_closing;
	struct helper helpers[MAX_WORKERS]; /* by their number as workers */
};

struct workers *workers_create(void)
{
	struct workers *workers = xcalloc(1, sizeof(*workers));

	pthread_mutex_init(&workers->lock, NULL);
	pthread_cond_init(&workers->has_work, NULL);
	pthread_cond_init(&workers->has_finished, NULL);
	workers->queue.previous = workers->queue.next = &workers->queue;
	workers->employed = workers->started = 1;
	return workers;
}

void workers_free(struct workers *workers)
{
	if (!workers)
		return;
	pthread_mutex_lock(&workers->lock);
	workers->is_closing = true;
	pthread_mutex_unlock(&workers->lock);
	workers_wake(workers);
	while (--workers->started)
		pthread_join(workers->helpers[workers->started].thread, NULL);
	pthread_cond_destroy(&workers->has_finished);
	pthread_cond_destroy(&workers->has_work);
	pthread_mutex_destroy(&workers->lock);
	free(workers);
}

unsigned usable_processors(void)
{
	cpu_set_t set;

	return sched_getaffinity(0, sizeof(set), &set) == 0 ? (unsigned)CPU_COUNT(&set)
							    : MAX_WORKERS;
}

static void unqueue(struct work *work)
{
	work->previous->next = work->next;
	work->next->previous = work->previous;
	work->is_queued = false;
}

/* With the lock held, which it lets go meanwhile. False if there is none. */
static bool do_first(struct workers *workers, unsigned worker)
{
	struct work *work = workers->queue.next;

	if (work == &workers->queue)
		return false;
	unqueue(work);
	pthread_mutex_unlock(&workers->lock);
	work->run(work, worker);
	pthread_mutex_lock(&workers->lock);
	atomic_store_explicit(&work->is_done, true, memory_order_release);
	pthread_cond_signal(&workers->has_finished);
	return true;
}

static void *help(void *context)
{
	struct helper *helper = context;
	struct workers *workers = helper->workers;
	unsigned number = (unsigned)(helper - workers->helpers);

	pthread_mutex_lock(&workers->lock);
	while (!workers->is_closing)
		if (number >= workers->employed || !do_first(workers, number))
			pthread_cond_wait(&workers->has_work, &workers->lock);
	pthread_mutex_unlock(&workers->lock);
	return NULL;
}

void workers_employ(struct workers *workers, unsigned count)
{
	count = MAX(MIN(count, MAX_WORKERS), 1);
	for (; workers->started < count; workers->started++) {
		struct helper *helper = &workers->helpers[workers->started];

		helper->workers = workers;
		if (!start_helper_thread(&helper->thread, help, helper))
			break;
	}
	pthread_mutex_lock(&workers->lock);
	workers->employed = MIN(count, workers->started);
	pthread_mutex_unlock(&workers->lock);
}

unsigned workers_employed(const struct workers *workers)
{
	return workers ? workers->employed : 1;
}

void workers_add(struct workers *workers, struct work *work, bool is_urgent)
{
	/* The lock that follows publishes it. */
	atomic_store_explicit(&work->is_done, false, memory_order_relaxed);
	pthread_mutex_lock(&workers->lock);
	work->previous = is_urgent ? &workers->queue : workers->queue.previous;
	work->next = work->previous->next;
	work->previous->next = work->next->previous = work;
	work->is_queued = true;
	pthread_mutex_unlock(&workers->lock);
}

void workers_wake(struct workers *workers)
{
	pthread_cond_broadcast(&workers->has_work);
}

bool workers_take_back(struct workers *workers, struct work *work)
{
	if (work_is_done(work))
		return false;
	pthread_mutex_lock(&workers->lock);

	bool was_queued = work->is_queued;

	if (was_queued)
		unqueue(work);
	while (!was_queued && !work_is_done(work))
		if (!do_first(workers, 0))
			pthread_cond_wait(&workers->has_finished, &workers->lock);
	pthread_mutex_unlock(&workers->lock);
	return was_queued;
}

void workers_finish(struct workers *workers, struct work *work)
{
	if (!workers_take_back(workers, work))
		return;
	work->run(work, 0);
	/* This thread is the only one that asks. */
	atomic_store_explicit(&work->is_done, true, memory_order_relaxed);
}
