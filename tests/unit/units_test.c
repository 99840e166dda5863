/* Times and sizes as people write them, and as views print them. */
#include "utils/base/units.h"

#include "tests/unit/check.h"
#include "utils/show/text/numbers.h"

static uint64_t parsed(bool (*parse)(const char *, uint64_t *), const char *text)
{
	uint64_t value;

	CHECK_THAT(parse(text, &value), "%s was refused", text);
	return value;
}

static void check_parsing(void)
{
	static const char *const bad[] = { "",	      "ms",	 "-1ms",
					   "1 ms",    "1.5.5ms", "1e3",
					   ".",	      "1xs",	 "18446744073709551616",
					   "6000000h" };
	uint64_t value;

	CHECK_EQUAL(parsed(parse_time, "1.5ms"), 1500000);
	CHECK_EQUAL(parsed(parse_time, "500us"), 500000);
	CHECK_EQUAL(parsed(parse_time, ".5s"), 500000000);
	CHECK_EQUAL(parsed(parse_time, "2min"), 120 * NS_PER_SECOND);
	CHECK_EQUAL(parsed(parse_time, "42"), 42);
	CHECK_EQUAL(parsed(parse_time, "12345678901.123456789s"), 12345678901123456789U);
	CHECK_EQUAL(parsed(parse_size, "64M"), 64 << 20);
	CHECK_EQUAL(parsed(parse_size, "1.5kib"), 1536);
	CHECK_EQUAL(parsed(parse_count, "18446744073709551615"), UINT64_MAX);
	for (size_t i = 0; i < COUNT_OF(bad); i++)
		CHECK_THAT(!parse_time(bad[i], &value) && !parse_size(bad[i], &value) &&
				   !parse_count(bad[i], &value),
			   "%s was accepted", bad[i]);
}

static const char *duration_text(uint64_t nanoseconds)
{
	static char text[MAX_NUMBER_SIZE + 1];

	*put_duration(text, nanoseconds, false) = 0;
	return text;
}

static void check_printing(void)
{
	CHECK_TEXT(duration_text(7), "  0.007 us");
	CHECK_TEXT(duration_text(999999), "999.999 us");
	CHECK_TEXT(duration_text(NS_PER_MS), "  1.000 ms");
	CHECK_TEXT(duration_text(59999 * NS_PER_MS), " 59.999  s");
	CHECK_TEXT(duration_text(90 * NS_PER_SECOND), " 1.500 min");
	CHECK_TEXT(duration_text(5400 * NS_PER_SECOND), "  1.500  h");
	CHECK_TEXT(duration_text(UINT64_MAX), "5124095  h");
	CHECK_TEXT(brief_time(12345678).text, "12.3 ms");
	CHECK_TEXT(brief_time(9996000).text, "10.0 ms");
	CHECK_TEXT(brief_time(1056).text, "1.06 us");
	CHECK_TEXT(brief_time(999).text, "999 ns");
	CHECK_TEXT(time_difference(2500, 1000).text, "-1.500 us");
	for (int round = 0; round < 100000; round++) {
		uint64_t number = random_next() >> random_below(64);
		char got[MAX_NUMBER_SIZE + 1], wanted[MAX_NUMBER_SIZE + 1];

		*put_right_aligned(got, number, 10) = 0;
		snprintf(wanted, sizeof(wanted), "%10" PRIu64, number);
		CHECK_TEXT(got, wanted);
	}
}

int main(void)
{
	check_parsing();
	check_printing();
	return 0;
}
