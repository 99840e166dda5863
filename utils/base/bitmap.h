/* A set of the addresses in a range. Addresses outside the range are never in it. */
#pragma once

#include <stdbool.h>
#include <stdint.h>
#include <stdlib.h>

#include "utils/base/alloc.h"

/* No instruction reaches further, and a damaged file must not ask for more. */
#define BITMAP_MAX_SIZE (1ULL << 31)

struct bitmap {
	uint64_t start, size;
	uint64_t *words;
};

static inline struct bitmap bitmap_create(uint64_t start, uint64_t end)
{
	uint64_t size = end > start ? MIN(end - start, BITMAP_MAX_SIZE) : 0;

	return (struct bitmap){ start, size, xcalloc(size / 64 + 1, sizeof(uint64_t)) };
}

static inline void bitmap_free(struct bitmap *bitmap)
{
	free(bitmap->words);
	*bitmap = (struct bitmap){ 0 };
}

static inline bool bitmap_covers(const struct bitmap *bitmap, uint64_t address)
{
	return address - bitmap->start < bitmap->size;
}

static inline void bitmap_set(struct bitmap *bitmap, uint64_t address)
{
	uint64_t bit = address - bitmap->start;

	if (bit < bitmap->size)
		bitmap->words[bit / 64] |= 1ULL << bit % 64;
}

static inline void bitmap_set_range(struct bitmap *bitmap, uint64_t start, uint64_t end)
{
	if (end <= bitmap->start)
		return;

	uint64_t last = MIN(end - bitmap->start, bitmap->size);

	for (uint64_t bit = MAX(start, bitmap->start) - bitmap->start; bit < last;
	     bit = (bit | 63) + 1)
		bitmap->words[bit / 64] |= (last - bit < 64 ? (1ULL << (last - bit)) - 1 : ~0ULL)
					   << bit % 64;
}

static inline bool bitmap_get(const struct bitmap *bitmap, uint64_t address)
{
	uint64_t bit = address - bitmap->start;

	return bit < bitmap->size && (bitmap->words[bit / 64] >> bit % 64 & 1);
}

/* The first member from `start` on, or `end` if there is none before that. */
static inline uint64_t bitmap_next(const struct bitmap *bitmap, uint64_t start, uint64_t end)
{
	for (uint64_t bit = MAX(start, bitmap->start) - bitmap->start;
	     bit < bitmap->size && bitmap->start + bit < end; bit = (bit | 63) + 1) {
		uint64_t rest = bitmap->words[bit / 64] >> bit % 64;

		if (rest)
			return MIN(bitmap->start + bit + (uint64_t)__builtin_ctzll(rest), end);
	}
	return end;
}

static inline bool bitmap_any(const struct bitmap *bitmap, uint64_t start, uint64_t end)
{
	return bitmap_next(bitmap, start, end) < end;
}
