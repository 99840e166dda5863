/* Switches the recording on and off, or ends it, at the moments when signals asked for that. */
#pragma once

#include "utils/recording/calls/timeline.h"
#include "utils/recording/recorder/recording.h"

struct switching {
	uint64_t end; /* the time of a `finish`, or UINT64_MAX. Nothing later is recorded. */
	int last_signal;
	uint64_t count;
	struct buffer history;
};

/* Call it once a round's records are known, and before any of them is taken. */
void switching_take_signals(struct switching *switching, const struct recording *recording,
			    const struct timeline *timeline);
