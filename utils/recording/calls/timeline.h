/* Turns the stamps of probes into nanoseconds of CLOCK_MONOTONIC. */
#pragma once

#include "utils/base/clock.h"
#include "utils/protocol/agent.h"

#define TIMELINE_SCALE_BITS 32

/* For tests: so many low bits of every stamp are dropped, as if the clock were slower. */
#define CLOCK_BITS_VARIABLE "TRACER_DROPPED_CLOCK_BITS"

struct timeline {
	enum clock_kind clock;
	uint64_t stamp, time; /* one known point */
	int64_t scale;	      /* nanoseconds for each tick, in fixed point */
	uint64_t measured_stamp, measured_time, interval;
	unsigned dropped_bits; /* see CLOCK_BITS_VARIABLE */
	uint64_t step;	       /* in nanoseconds; 0 where the clock is not known to move in steps */
};

/* False where the processor's counter may stop, drift or differ between cores. */
bool counter_is_trusted(void);

void timeline_start(struct timeline *timeline, enum clock_kind clock);

/* The stamp of this moment: no record that is stored by now has a later one, and any that has no
 * later one is under way. */
uint64_t timeline_now(const struct timeline *timeline);

/* The same without waiting for earlier instructions, so that its cost can be measured. */
uint64_t timeline_stamp_as_probes_do(const struct timeline *timeline);

/* Corrects the scale when that is due. Call it before converting stamps. */
void timeline_calibrate(struct timeline *timeline);

static inline uint64_t timeline_time(const struct timeline *timeline, uint64_t stamp)
{
	return timeline->time +
	       (uint64_t)((__int128)(int64_t)(stamp - timeline->stamp) * timeline->scale >>
			  TIMELINE_SCALE_BITS);
}

/* Stamps from one on, which convert with a single multiplication. */
struct time_span {
	uint64_t stamp, time, scale;
	uint64_t ticks; /* no stamp this far ahead is in the span */
};

/* It ends no later than `latest`. */
struct time_span timeline_span(const struct timeline *timeline, uint64_t stamp, uint64_t latest);
