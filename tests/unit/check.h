/*
 * Checks and seeded random numbers for unit tests. A test is a program whose main() returns 0;
 * the first check that fails ends it. TEST_SEED in the environment picks another random sequence.
 */
#pragma once

#include <inttypes.h>
#include <stdarg.h>
#include <stdbool.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

#include "utils/base/compiler.h"

static inline uint64_t test_seed(void)
{
	const char *text = getenv("TEST_SEED");

	return text ? strtoull(text, NULL, 0) : 1;
}

/* SplitMix64. */
static inline uint64_t random_next(void)
{
	static uint64_t state;

	if (!state)
		state = test_seed();
	uint64_t mixed = state += 0x9e3779b97f4a7c15;

	mixed = (mixed ^ mixed >> 30) * 0xbf58476d1ce4e5b9;
	mixed = (mixed ^ mixed >> 27) * 0x94d049bb133111eb;
	return mixed ^ mixed >> 31;
}

static inline uint64_t random_below(uint64_t limit)
{
	return limit ? random_next() % limit : 0;
}

static inline bool random_one_in(uint64_t odds)
{
	return random_below(odds) == 0;
}

PRINTF_LIKE(3, 4)
static inline _Noreturn void check_failed(const char *file, int line, const char *format, ...)
{
	va_list arguments;

	fprintf(stderr, "%s:%d: with TEST_SEED=%" PRIu64 ": ", file, line, test_seed());
	va_start(arguments, format);
	vfprintf(stderr, format, arguments);
	va_end(arguments);
	fputc('\n', stderr);
	exit(1);
}

static inline void check_equal(const char *file, int line, const char *what, uint64_t got,
			       uint64_t wanted)
{
	if (got != wanted)
		check_failed(file, line, "%s is %" PRId64 ", not %" PRId64, what, (int64_t)got,
			     (int64_t)wanted);
}

static inline void check_text(const char *file, int line, const char *what, const char *got,
			      const char *wanted)
{
	if (!got || strcmp(got, wanted) != 0)
		check_failed(file, line, "%s is \"%s\", not \"%s\"", what, got ? got : "(null)",
			     wanted);
}

#define CHECK_THAT(condition, ...)                                                                 \
	((condition) ? (void)0 : check_failed(__FILE__, __LINE__, __VA_ARGS__))
#define CHECK(condition) CHECK_THAT(condition, "%s is false", #condition)
#define CHECK_EQUAL(got, wanted)                                                                   \
	check_equal(__FILE__, __LINE__, #got, (uint64_t)(got), (uint64_t)(wanted))
#define CHECK_TEXT(got, wanted) check_text(__FILE__, __LINE__, #got, got, wanted)
