/* Holds tracing to the share of the program's time that --budget gives. */
#pragma once

#include "utils/recording/calls/builder.h"
#include "utils/recording/recorder/recording.h"

/* What the budget saw when it last looked. */
struct budget {
	uint64_t due, processor_time, notes_read;
};

/* Turns off the probes that cost most, if it is time to look. */
void budget_enforce(struct budget *budget, struct recording *recording,
		    struct call_builder *builder, uint64_t notes_read, uint64_t now);

/* After a recording without a budget: says so if one would have helped. */
void budget_hint(const struct recording *recording, const struct site_table *sites,
		 uint64_t processor_time);
