/* Numbers, times and sizes as people write them. */
#include "utils/base/units.h"

#include <ctype.h>
#include <stddef.h>
#include <strings.h>

struct unit {
	const char *names[4];
	uint64_t factor;
};

static const struct unit time_units[] = {
	{ { "ns", "nsec" }, 1 },
	{ { "us", "usec", "\xc2\xb5s" }, NS_PER_US },
	{ { "ms", "msec" }, NS_PER_MS },
	{ { "s", "sec" }, NS_PER_SECOND },
	{ { "m", "min" }, 60 * NS_PER_SECOND },
	{ { "h", "hour" }, 3600 * NS_PER_SECOND },
	{ { NULL }, 0 },
};

static const struct unit size_units[] = {
	{ { "B" }, 1 },
	{ { "K", "KB", "KiB" }, UINT64_C(1) << 10 },
	{ { "M", "MB", "MiB" }, UINT64_C(1) << 20 },
	{ { "G", "GB", "GiB" }, UINT64_C(1) << 30 },
	{ { "T", "TB", "TiB" }, UINT64_C(1) << 40 },
	{ { NULL }, 0 },
};

/* Returns what follows the digits, or NULL if there are none or too many. */
static const char *read_digits(const char *text, uint64_t *number)
{
	const char *next = text;

	for (*number = 0; isdigit((unsigned char)*next); next++)
		if (__builtin_mul_overflow(*number, 10, number) ||
		    __builtin_add_overflow(*number, *next - '0', number))
			return NULL;
	return next == text ? NULL : next;
}

static uint64_t unit_factor(const struct unit *units, const char *name)
{
	for (const struct unit *unit = units; unit->factor; unit++)
		for (const char *const *known = unit->names; *known; known++)
			if (!strcasecmp(*known, name))
				return unit->factor;
	return 0;
}

/* In integers, so that a timestamp keeps its last nanosecond. */
static bool parse_quantity(const char *text, const struct unit *units, uint64_t bare_unit,
			   uint64_t *result)
{
	uint64_t whole = 0, fraction = 0, scale = 1;
	bool starts_with_point = text[0] == '.' && isdigit((unsigned char)text[1]);
	const char *next = starts_with_point ? text : read_digits(text, &whole);

	if (!next)
		return false;
	if (*next == '.')
		for (next++; isdigit((unsigned char)*next); next++)
			if (scale <= UINT64_MAX / 10) {
				fraction = fraction * 10 + (uint64_t)(*next - '0');
				scale *= 10;
			}

	uint64_t factor = *next ? unit_factor(units, next) : bare_unit;
	uint64_t part = (uint64_t)((__uint128_t)fraction * factor / scale);

	return factor && !__builtin_mul_overflow(whole, factor, result) &&
	       !__builtin_add_overflow(*result, part, result);
}

bool parse_count(const char *text, uint64_t *count)
{
	const char *end = read_digits(text, count);

	return end && !*end;
}

bool parse_time_in(const char *text, uint64_t bare_unit, uint64_t *nanoseconds)
{
	return parse_quantity(text, time_units, bare_unit, nanoseconds);
}

bool parse_size(const char *text, uint64_t *bytes)
{
	return parse_quantity(text, size_units, 1, bytes);
}
