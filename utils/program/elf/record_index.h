/* A hash index over records that stay in the file. It never grows, so it is quick to build. */
#pragma once

#include <stdint.h>
#include <stdlib.h>

#include "utils/base/alloc.h"

#define NO_RECORD UINT32_MAX

/* All zeros is one that is not built yet. Links are record numbers plus one. */
struct record_index {
	uint32_t *buckets, *chain;
	size_t mask, capacity;
};

/* For the records numbered below index->capacity. */
static inline void record_index_init(struct record_index *index, size_t record_count)
{
	size_t bucket_count = 1;

	index->capacity = MIN(record_count, NO_RECORD);
	while (bucket_count < index->capacity / 8)
		bucket_count *= 2;
	index->mask = bucket_count - 1;
	index->buckets = xcalloc(bucket_count + index->capacity, sizeof(*index->buckets));
	index->chain = index->buckets + bucket_count;
}

static inline void record_index_add(struct record_index *index, uint64_t hash, uint32_t record)
{
	index->chain[record] = index->buckets[hash & index->mask];
	index->buckets[hash & index->mask] = record + 1;
}

static inline void record_index_free(struct record_index *index)
{
	free(index->buckets);
}

/* Visits the records that may have this hash, the last added first. */
#define record_index_for_each(record, index, hash)                                                 \
	for (uint32_t record = (index)->buckets[(hash) & (index)->mask] - 1;                       \
	     (record) != NO_RECORD; (record) = (index)->chain[record] - 1)
