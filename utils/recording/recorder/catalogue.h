/* Lists every function of the traced files, in the background. */
#pragma once

#include "utils/base/thread.h"
#include "utils/recording/recorder/recording.h"

struct catalogue {
	const struct recording *recording;
	pthread_t thread;
	bool is_running;
	VECTOR(const struct plan_file *) files; /* that the thread describes */
	struct buffer packages;			/* their Go packages' names, encoded */
	struct map described;
	size_t own_inlined; /* functions of Go programs */
};

void catalogue_start(struct catalogue *catalogue, const struct recording *recording);
void catalogue_finish(struct catalogue *catalogue);
