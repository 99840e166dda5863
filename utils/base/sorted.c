/* Sorts and searches records that start with a 64-bit address. */
#include "utils/base/sorted.h"

size_t last_at_or_below(const void *records, size_t count, size_t record_size, uint64_t address)
{
	size_t low = 0, high = count;

	while (low < high) {
		size_t middle = low + (high - low) / 2;

		if (*(const uint64_t *)((const char *)records + middle * record_size) <= address)
			low = middle + 1;
		else
			high = middle;
	}
	return low ? low - 1 : count;
}

int compare_first_words(const void *left, const void *right)
{
	uint64_t a = *(const uint64_t *)left, b = *(const uint64_t *)right;

	return (a > b) - (a < b);
}

size_t lower_bound(const void *key, const void *items, size_t count, size_t size,
		   int (*compare)(const void *, const void *))
{
	size_t low = 0;

	while (low < count) {
		size_t middle = low + (count - low) / 2;

		if (compare((const char *)items + middle * size, key) < 0)
			low = middle + 1;
		else
			count = middle;
	}
	return low;
}
