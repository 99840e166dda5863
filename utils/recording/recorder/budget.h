/* Holds tracing to the share of the program's time that --budget gives. */
#pragma once

#include "utils/recording/drain/drain.h"
#include "utils/recording/recorder/recording.h"

/* Under -F. The sums fade, so that they follow a change of load. */
struct budget_sampling {
	uint64_t chosen, passed_over; /* when it last looked */
	uint64_t last_request;	      /* when one was last seen to begin, or 0 */
	double allowed, requests;
	double cost, traced_requests;
};

struct budget {
	/* What it saw when it last looked. */
	uint64_t due, processor_time, notes_read;
	VECTOR(uint32_t) calls; /* by site */
	struct budget_sampling sampling;

	/* The recorder's own pace: the records and notes of its busy rounds, and their time. */
	uint64_t round_start, read, timed, timed_time;
};

void budget_begin_round(struct budget *budget);

/*
 * After each round, if it is time to look: turns off the probes that cost most, or under -F has
 * fewer calls chosen. `chosen` counts those so far.
 */
void budget_enforce(struct budget *budget, struct recording *recording,
		    struct call_builder *builder, struct drain_counts counts, uint64_t chosen,
		    uint64_t now);
void budget_free(struct budget *budget);

/* After a recording without a budget: says so if one would have helped. */
void budget_hint(const struct recording *recording, struct call_builder *builder,
		 uint64_t processor_time);
