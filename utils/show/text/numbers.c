/* Writes numbers and times without printf. */
#include "utils/show/text/numbers.h"

#include <stdio.h>

#include "utils/base/units.h"

#define NS_PER_MINUTE (60 * NS_PER_SECOND)
#define NS_PER_HOUR (60 * NS_PER_MINUTE)

#define TEN(lead)                                                                                  \
	lead "0" lead "1" lead "2" lead "3" lead "4" lead "5" lead "6" lead "7" lead "8" lead "9"

static const char digit_pairs[] =
	TEN("0") TEN("1") TEN("2") TEN("3") TEN("4") TEN("5") TEN("6") TEN("7") TEN("8") TEN("9");

static size_t digit_count(uint64_t number)
{
	size_t count = 1;

	for (; number >= 10000; number /= 10000)
		count += 4;
	return count + (number >= 10) + (number >= 100) + (number >= 1000);
}

/* Exactly `count` digits, with leading zeros. */
static inline char *put_digits(char *at, uint64_t number, size_t count)
{
	char *digit = at + count;

	for (; digit - at >= 2; number /= 100) {
		digit -= 2;
		memcpy(digit, &digit_pairs[number % 100 * 2], 2);
	}
	if (digit > at)
		*at = (char)('0' + number);
	return at + count;
}

char *put_number(char *at, uint64_t number)
{
	return put_digits(at, number, digit_count(number));
}

char *put_right_aligned(char *at, uint64_t number, size_t width)
{
	size_t count = digit_count(number);

	return put_digits(put_spaces(at, width - MIN(width, count)), number, count);
}

char *put_timestamp(char *at, uint64_t nanoseconds, size_t width)
{
	at = put_right_aligned(at, nanoseconds / NS_PER_SECOND, width - MIN(width, 10));
	*at++ = '.';
	return put_digits(at, nanoseconds % NS_PER_SECOND, 9);
}

static const struct duration_unit {
	uint64_t size, limit;
	const char *name, *colored;
} duration_units[] = {
	{ NS_PER_US, NS_PER_MS, " us", " us" },
	{ NS_PER_MS, NS_PER_SECOND, " ms", " " STYLE_GREEN "ms" STYLE_PLAIN },
	{ NS_PER_SECOND, NS_PER_MINUTE, "  s", " " STYLE_YELLOW " s" STYLE_PLAIN },
	{ NS_PER_MINUTE, NS_PER_HOUR, " min", " " STYLE_RED "min" STYLE_PLAIN },
	{ NS_PER_HOUR, UINT64_MAX, "  h", " " STYLE_RED " h" STYLE_PLAIN },
};

static const struct duration_unit *unit_for(uint64_t nanoseconds)
{
	const struct duration_unit *unit = duration_units;

	while (nanoseconds > unit->limit - (unit->limit != UINT64_MAX))
		unit++;
	return unit;
}

static inline char *put_thousandths(char *at, uint32_t thousandths)
{
	uint32_t whole = thousandths / 1000;

	put_digits(at, whole, 3);
	at[0] = whole >= 100 ? at[0] : ' ';
	at[1] = whole >= 10 ? at[1] : ' ';
	at[3] = '.';
	return put_digits(at + 4, thousandths % 1000, 3);
}

char *put_duration(char *at, uint64_t nanoseconds, bool color)
{
	if (likely(nanoseconds < NS_PER_MS))
		return put_text(put_thousandths(at, (uint32_t)nanoseconds), " us");

	const struct duration_unit *unit = unit_for(nanoseconds);
	uint64_t thousandths = nanoseconds / (unit->size / 1000);

	/* Minutes have two digits at most, and their name needs the column. */
	if (unit->size == NS_PER_MINUTE)
		at = put_digits(put_text(put_right_aligned(at, thousandths / 1000, 2), "."),
				thousandths % 1000, 3);
	else if (thousandths < 1000000)
		at = put_thousandths(at, (uint32_t)thousandths);
	else
		at = put_right_aligned(at, thousandths / 1000, 7);
	return put_text(at, color ? unit->colored : unit->name);
}

static const char *skip_spaces(const char *text)
{
	return text + strspn(text, " ");
}

struct short_text brief_time(uint64_t nanoseconds)
{
	const struct duration_unit *unit = unit_for(nanoseconds);
	struct short_text brief;

	if (nanoseconds < NS_PER_US) {
		*put_text(put_number(brief.text, nanoseconds), " ns") = 0;
		return brief;
	}

	uint64_t thousandths = nanoseconds / (unit->size / 1000);
	size_t decimals = (thousandths < 9995) + (thousandths < 99950);
	uint64_t step = (const uint64_t[]){ 1000, 100, 10 }[decimals];
	uint64_t rounded = (thousandths + step / 2) / step * step;
	char *at = put_number(brief.text, rounded / 1000);

	if (decimals)
		at = put_digits(put_text(at, "."), rounded % 1000 / step, decimals);
	at = put_text(at, " ");
	*put_text(at, skip_spaces(unit->name)) = 0;
	return brief;
}

struct short_text time_difference(uint64_t before, uint64_t after)
{
	char size[MAX_NUMBER_SIZE + 1];
	struct short_text difference;

	*put_duration(size, MAX(before, after) - MIN(before, after), false) = 0;
	snprintf(difference.text, sizeof(difference.text), "%c%s", after < before ? '-' : '+',
		 skip_spaces(size));
	return difference;
}

struct short_text brief_size(uint64_t bytes)
{
	static const char units[] = "kMGTPE";
	const char *unit = units;
	struct short_text text;
	double size = (double)bytes / 1000;

	if (bytes < 100000) {
		*put_text(put_number(text.text, bytes), " B") = 0;
		return text;
	}
	for (; size >= 999.9995; unit++)
		size /= 1000;
	snprintf(text.text, sizeof(text.text), "%.3f %cB", size, *unit);
	return text;
}
