/*
 * The recorder's hot loop. It encodes the entries that nest and the exits that match as a run for
 * the writer, and stops at anything else. It changes nothing that is shared, so any worker can run
 * it.
 */
#pragma once

#include "utils/recording/calls/sites.h"
#include "utils/recording/calls/task.h"
#include "utils/recording/calls/timeline.h"
#include "utils/trace/write/call_run.h"

/* What a run assumes of a frame that was open before it. */
struct assumption {
	uint64_t least_key; /* the frame lies at least this far out */
	uint64_t exit;	    /* the word of the record that ends it, or 0 */
};

/* Values in the extras that name addresses. */
struct raw_values {
	uint64_t word;
	uint8_t *bytes;
	size_t size;
};

/* Its lists are stretches of those of its batch. */
struct encoded_run {
	const struct record *first, *stop;
	struct run_cursor start, end;
	uint32_t first_end, return_count, entry_count; /* the returns come first */
	uint32_t first_assumption;		       /* one more than it has returns */
	uint32_t first_raw, raw_count;
	uint32_t event_count;
};

/* Room for the runs of one chunk. All zeros is ready for run_batch_clear(). */
struct run_batch {
	struct run_cursor start, next;
	VECTOR(struct loose_end) ends;
	VECTOR(uint64_t) frames; /* beside the ends that are entries */
	VECTOR(struct assumption) assumptions;
	VECTOR(struct raw_values) raw;
	VECTOR(struct encoded_run) runs;
};

void run_batch_clear(struct run_batch *batch);
void run_batch_free(struct run_batch *batch);

struct run_input {
	struct site_table *sites;
	unsigned worker;
	const struct timeline *timeline; /* NULL if calls are untimed */
	const struct record *next, *end; /* within one chunk */
	uint64_t latest;		 /* no record after this is taken */
	/* If the open calls are known, it stops where it would assume wrongly. */
	const frame_list *frames;
	size_t most_returns;
};

/* Adds a run to the batch, unless it can take nothing. Counts the calls, and returns where it
 * stopped. */
const struct record *encode_run_of(struct run_batch *batch, const struct run_input *input);

/* Whether enough calls come before the next note for a run to be worth its fixed cost. */
bool is_run_worthwhile(const struct record *next, const struct record *end);

/* The record that the values at `next` belong to, or `next` itself; `end` if that is not whole. */
static inline const struct record *past_values(const struct record *next, const struct record *end)
{
	uint64_t word = next->word;

	if (record_kind(word) != RECORD_VALUES)
		return next;
	return next + MIN(values_length(record_id(word)), (size_t)(end - next));
}

/* Adds up the allocations from `next` on, and returns what follows them. */
const struct record *sum_allocations(const struct site_table *sites, const struct record *next,
				     const struct record *end, struct allocations *sum);

/* Of the first record that has one, or nearly. */
uint64_t first_stamp_of(const struct record *next, const struct record *end);
