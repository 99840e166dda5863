/* The recorder's first stage: reads the threads' records, in order, for the call builder. */
#pragma once

#include "utils/recording/calls/builder.h"

struct drain;

struct staffing {
	struct workers *workers;
	unsigned count; /* 0 for as many as the threads that are busy need */
};

/* All that these point to must outlive it. */
struct drain *drain_create(const struct installer *installer, struct timeline *timeline,
			   struct call_builder *builder, struct staffing staffing);
void drain_free(struct drain *drain);

/* Finds how far each thread has come by now, and returns the time. */
uint64_t drain_begin_round(struct drain *drain);

/* Reads up to there. `has_questions` if threads may be waiting for the recorder's answers. */
void drain_finish_round(struct drain *drain, bool has_questions);

/* Gives back the memory of the threads that have ended, or whose process has; or of all. */
void drain_forget_ended(struct drain *drain, bool all);

struct drain_counts {
	uint64_t records, notes;
	uint64_t passed_over; /* calls that no gate opened for, by chance */
	uint32_t chunks_this_round;
};

struct drain_counts drain_counts(const struct drain *drain);
