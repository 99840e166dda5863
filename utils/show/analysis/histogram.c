/* Counts durations in buckets that widen with the duration. */
#include "utils/show/analysis/histogram.h"

#include <stdlib.h>
#include <string.h>

#include "utils/base/alloc.h"

enum {
	GROWTH = HISTOGRAM_OCTAVE / 4
};

void histogram_widen(struct histogram *histogram, uint32_t bucket)
{
	uint32_t first = ALIGN_DOWN(bucket, GROWTH), end = first + GROWTH;

	if (histogram->size) {
		first = MIN(first, histogram->first);
		end = MAX(end, histogram->first + histogram->size);
	} else {
		histogram->min = UINT64_MAX;
	}

	uint64_t *buckets = xcalloc(end - first, sizeof(*buckets));

	if (histogram->size)
		memcpy(buckets + (histogram->first - first), histogram->buckets,
		       histogram->size * sizeof(*buckets));
	free(histogram->buckets);
	histogram->buckets = buckets;
	histogram->first = first;
	histogram->size = end - first;
}

void histogram_merge(struct histogram *into, const struct histogram *from)
{
	if (!from->count)
		return;
	histogram_widen(into, from->first);
	histogram_widen(into, from->first + from->size - 1);
	for (uint32_t i = 0; i < from->size; i++)
		into->buckets[from->first - into->first + i] += from->buckets[i];
	into->count += from->count;
	into->sum += from->sum;
	into->min = MIN(into->min, from->min);
	into->max = MAX(into->max, from->max);
}

static uint64_t bucket_middle(uint32_t bucket)
{
	uint32_t shift = bucket < HISTOGRAM_OCTAVE ? 0 : bucket / HISTOGRAM_OCTAVE - 1;
	uint64_t low = (uint64_t)(bucket - shift * HISTOGRAM_OCTAVE) << shift;

	return low + (UINT64_C(1) << shift) / 2;
}

uint64_t histogram_percentile(const struct histogram *histogram, unsigned per_mille)
{
	uint64_t rank = (uint64_t)(((__uint128_t)histogram->count * per_mille + 999) / 1000);
	uint64_t seen = 0;

	if (rank <= 1)
		return histogram->min;
	for (uint32_t i = 0; i < histogram->size && rank < histogram->count; i++) {
		seen += histogram->buckets[i];
		if (seen >= rank) {
			uint64_t middle = bucket_middle(histogram->first + i);

			return MIN(MAX(middle, histogram->min), histogram->max);
		}
	}
	return histogram->max;
}

uint64_t histogram_count_between(const struct histogram *histogram, uint64_t low, uint64_t high)
{
	uint32_t end = MIN(histogram_bucket(high), histogram->first + histogram->size);
	uint64_t count = 0;

	for (uint32_t bucket = MAX(histogram_bucket(low), histogram->first); bucket < end; bucket++)
		count += histogram->buckets[bucket - histogram->first];
	return count;
}

void histogram_free(struct histogram *histogram)
{
	free(histogram->buckets);
	*histogram = (struct histogram){ 0 };
}

#define HIGHEST_BIT 63

unsigned histogram_row_of(uint64_t duration)
{
	return HIGHEST_BIT - (unsigned)__builtin_clzll(duration | 1);
}

uint64_t histogram_row_start(unsigned row)
{
	if (row > HIGHEST_BIT)
		return UINT64_MAX;
	return row ? UINT64_C(1) << row : 0;
}

uint64_t histogram_row_count(const struct histogram *durations, unsigned row)
{
	return histogram_count_between(durations, histogram_row_start(row),
				       histogram_row_start(row + 1));
}
