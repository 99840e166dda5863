/* The lines of `tracer info`. */
#pragma once

#include <sys/resource.h>

#include "utils/recording/calls/probe_meter.h"
#include "utils/recording/recorder/kernel_events.h"

void facts_at_start(struct recording *recording);
/* `usage` may be NULL. */
void facts_at_exit(struct recording *recording, int wait_status, const struct rusage *usage);
void facts_set_time(struct recording *recording, const char *key, uint64_t nanoseconds);

/* At the end: what the probes cost, how that is known, and what else held the program back. */
void facts_of_time(struct recording *recording, const struct probe_meter *meter,
		   const struct stall_totals *stalls, const struct kernel_events *kernel);
