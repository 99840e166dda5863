/*
 * Writes numbers and times without printf, which would cost more than all the rest of a replay.
 * Each put_ function writes at `at`, at most MAX_NUMBER_SIZE bytes or its width, and returns the
 * end.
 */
#pragma once

#include "utils/show/text/output.h"

enum {
	MAX_NUMBER_SIZE = 32,
	DURATION_WIDTH = 10
};

char *put_number(char *at, uint64_t number);
char *put_right_aligned(char *at, uint64_t number, size_t width);

/* "  1.234 ms": DURATION_WIDTH columns. */
char *put_duration(char *at, uint64_t nanoseconds, bool color);

/* Seconds and nine decimals, right-aligned in `width`. */
char *put_timestamp(char *at, uint64_t nanoseconds, size_t width);

static inline char *put_text(char *at, const char *text)
{
	return mempcpy(at, text, strlen(text));
}

static inline char *put_spaces(char *at, size_t count)
{
	return (char *)memset(at, ' ', count) + count;
}

static inline void output_number(struct output *out, uint64_t number)
{
	out->next = put_number(output_room(out, MAX_NUMBER_SIZE), number);
}

static inline void output_duration(struct output *out, uint64_t nanoseconds)
{
	out->next = put_duration(output_room(out, MAX_NUMBER_SIZE), nanoseconds, out->color);
}

/* Returned by value, for use as an argument: brief_time(t).text */
struct short_text {
	char text[64];
};

/* For a sentence, to three digits: "12.3 ms". */
struct short_text brief_time(uint64_t nanoseconds);

/* "512 B", "1.234 MB"; it fits in DURATION_WIDTH columns. */
struct short_text brief_size(uint64_t bytes);

/* A duration with its sign, unpadded: "+1.234 ms". */
struct short_text time_difference(uint64_t before, uint64_t after);

static inline const char *plural(uint64_t count)
{
	return count == 1 ? "" : "s";
}
