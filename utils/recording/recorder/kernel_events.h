/* Asks the kernel for the program's context switches and samples, and for what -E names. */
#pragma once

#include "utils/recording/calls/kernel_log.h"
#include "utils/recording/recorder/recording.h"

struct kernel_events {
	struct perf_source source;
	struct cpu_quota quota;
	uint8_t wanted; /* the set that -E asks for, once the program is known to be C */
	bool has_image;
};

/* Best before the process has run any of the program, so that no thread is missed. */
void kernel_events_open(struct kernel_events *events, const struct recording *recording,
			const id_list *pids);

/* Does nothing until the program has an image, and nothing after that. */
void kernel_events_start(struct kernel_events *events, const struct recording *recording);

/* What has come since the last time. It lasts until the next. */
struct kernel_news kernel_events_read(struct kernel_events *events,
				      const struct recording *recording);

void kernel_events_close(struct kernel_events *events);
