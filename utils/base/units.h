/* Numbers, times and sizes as people write them. Each parser wants the whole text. */
#pragma once

#include <stdbool.h>
#include <stdint.h>

#define NS_PER_US UINT64_C(1000)
#define NS_PER_MS UINT64_C(1000000)
#define NS_PER_SECOND UINT64_C(1000000000)

/* Decimal digits only. */
bool parse_count(const char *text, uint64_t *count);

/* 1.5ms, 500us, 2min. A bare number counts `bare_unit` nanoseconds. */
bool parse_time_in(const char *text, uint64_t bare_unit, uint64_t *nanoseconds);

static inline bool parse_time(const char *text, uint64_t *nanoseconds)
{
	return parse_time_in(text, 1, nanoseconds);
}

/* 4096, 128K, 1.5GiB: powers of 1024. */
bool parse_size(const char *text, uint64_t *bytes);
