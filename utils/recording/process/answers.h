/* A thread that reads /proc/PID/statm for the traced threads that ask, and wait meanwhile. */
#pragma once

#include "utils/base/thread.h"
#include "utils/recording/process/channel.h"

struct asker;

/* All zeros is one that has not been started. */
struct answerer {
	const struct channel *channel;
	struct asker *askers; /* by stream; NULL unless the thread runs */
	bool is_attached;
	/* Set before the bell changes, and read after the bell, so the thread cannot sleep through
	 * it. */
	_Atomic bool should_stop;
	pthread_t thread;
};

/* If the thread cannot be started, those who ask are told so. */
void answerer_start(struct answerer *answerer, const struct channel *channel, bool is_attached);
void answerer_stop(struct answerer *answerer);
