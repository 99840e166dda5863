/* Sorts and searches records that start with a 64-bit address. */
#pragma once

#include <stddef.h>
#include <stdint.h>

/* The index of the last record whose first word is at most `address`, or `count` if none is. */
size_t last_at_or_below(const void *records, size_t count, size_t record_size, uint64_t address);
int compare_first_words(const void *left, const void *right);
