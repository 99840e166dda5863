/* The lines of `tracer info`. */
#pragma once

#include <sys/resource.h>

#include "utils/recording/recorder/recording.h"

void facts_at_start(struct recording *recording);
/* `usage` may be NULL. */
void facts_at_exit(struct recording *recording, int wait_status, const struct rusage *usage);
void facts_set_time(struct recording *recording, const char *key, uint64_t nanoseconds);
