/* The system's clocks, in nanoseconds. */
#pragma once

#include <time.h>

#include "utils/base/units.h"

/* 0 if the clock cannot be read. */
static inline uint64_t clock_time(clockid_t clock)
{
	struct timespec now = { 0 };

	clock_gettime(clock, &now);
	return (uint64_t)now.tv_sec * NS_PER_SECOND + (uint64_t)now.tv_nsec;
}

static inline uint64_t monotonic_time(void)
{
	return clock_time(CLOCK_MONOTONIC);
}
