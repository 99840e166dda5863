/* Searches sorted records, most of which start with a 64-bit address. */
#pragma once

#include <stddef.h>
#include <stdint.h>

/* The index of the last record whose first word is at most `address`, or `count` if none is. */
size_t last_at_or_below(const void *records, size_t count, size_t record_size, uint64_t address);
int compare_first_words(const void *left, const void *right);

/* The index of the first item that does not come before `key`. */
size_t lower_bound(const void *key, const void *items, size_t count, size_t size,
		   int (*compare)(const void *, const void *));
