/*
 * Counts durations in buckets that widen with the duration, so that any percentile is known to
 * within 1.6% in little memory. All zeros is an empty one.
 */
#pragma once

#include <stdint.h>

#include "utils/base/compiler.h"

enum {
	HISTOGRAM_PRECISION = 5,
	HISTOGRAM_OCTAVE = 1 << HISTOGRAM_PRECISION, /* buckets from a power of two to the next */
};

struct histogram {
	uint64_t count, sum, min, max;
	uint64_t *buckets; /* only those from `first`, around the values seen */
	uint32_t first, size;
};

static inline uint32_t histogram_bucket(uint64_t value)
{
	uint32_t shift = 63 - HISTOGRAM_PRECISION - __builtin_clzll(value | HISTOGRAM_OCTAVE);

	return shift * HISTOGRAM_OCTAVE + (uint32_t)(value >> shift);
}

/* For histogram_add() alone. */
void histogram_widen(struct histogram *histogram, uint32_t bucket);

static inline void histogram_add(struct histogram *histogram, uint64_t value)
{
	uint32_t bucket = histogram_bucket(value);

	if (unlikely(bucket - histogram->first >= histogram->size))
		histogram_widen(histogram, bucket);
	histogram->buckets[bucket - histogram->first]++;
	histogram->count++;
	histogram->sum += value;
	histogram->min = MIN(histogram->min, value);
	histogram->max = MAX(histogram->max, value);
}

void histogram_merge(struct histogram *into, const struct histogram *from);

/* The smallest value that `per_mille` thousandths of the values do not exceed; 0 if empty. */
uint64_t histogram_percentile(const struct histogram *histogram, unsigned per_mille);

/* How many values lie in [low, high); exact where the bounds are 0 or powers of two. */
uint64_t histogram_count_between(const struct histogram *histogram, uint64_t low, uint64_t high);

/* Rows to draw: row n holds the values whose highest set bit is bit n. */
unsigned histogram_row_of(uint64_t duration);
uint64_t histogram_row_start(unsigned row);
uint64_t histogram_row_count(const struct histogram *durations, unsigned row);

/* Leaves it empty, and usable. */
void histogram_free(struct histogram *histogram);
