/* Starts a thread that takes no signal, so that the main thread sees them all. */
#pragma once

#include <pthread.h>
#include <signal.h>
#include <stdbool.h>

static inline bool start_helper_thread(pthread_t *thread, void *(*run)(void *), void *context)
{
	sigset_t all, before;

	sigfillset(&all);
	pthread_sigmask(SIG_SETMASK, &all, &before);

	bool has_started = pthread_create(thread, NULL, run, context) == 0;

	pthread_sigmask(SIG_SETMASK, &before, NULL);
	return has_started;
}
