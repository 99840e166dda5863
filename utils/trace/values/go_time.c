/* Spells time.Duration and time.Time as their String methods do. */
#include <inttypes.h>
#include <time.h>

#include "utils/base/units.h"
#include "utils/trace/values/go_library.h"

/* How package time packs a Time. Its seconds count from the year 1, or in `wall` from 1885. */
#define HAS_MONOTONIC (UINT64_C(1) << 63)
#define NANOSECOND_BITS 30
#define SECONDS_TO_1885 INT64_C(59453308800)
#define SECONDS_TO_1970 INT64_C(62135596800)

#define LONGEST_ZONE_NAME 32

/* The digits of `fraction` out of `unit`, after a point and without trailing zeros. */
static void spell_fraction(struct buffer *text, uint64_t fraction, uint64_t unit)
{
	if (fraction)
		buffer_add_byte(text, '.');
	for (; fraction && unit >= 10; fraction %= unit) {
		unit /= 10;
		buffer_add_byte(text, '0' + fraction / unit);
	}
}

void spell_go_duration(struct buffer *text, int64_t duration)
{
	uint64_t length = duration < 0 ? -(uint64_t)duration : (uint64_t)duration;
	uint64_t unit = NS_PER_SECOND, minutes = length / (60 * NS_PER_SECOND);
	const char *const *name = (const char *const[]){ "s", "ms", "\u00b5s", "ns" };

	for (; length && length < unit; unit /= 1000)
		name++;
	if (duration < 0)
		buffer_add_byte(text, '-');
	if (minutes >= 60)
		buffer_printf(text, "%" PRIu64 "h", minutes / 60);
	if (minutes)
		buffer_printf(text, "%" PRIu64 "m", minutes % 60);
	buffer_printf(text, "%" PRIu64, length % (60 * NS_PER_SECOND) / unit);
	spell_fraction(text, length % unit, unit);
	buffer_add_text(text, *name);
}

static bool integer_field(struct value value, const char *name, int64_t *number)
{
	struct value field;

	if (!value_field(value, name, &field))
		return false;
	*number = (int64_t)value_integer(field);
	return true;
}

static bool follow_field(struct value value, const char *name, struct value *target)
{
	return value_field(value, name, target) && value_follow(*target, target) == TARGET_COPIED;
}

struct zone {
	int64_t offset;
	char name[LONGEST_ZONE_NAME];
};

/* A location caches the zone in force when it was loaded. Outside that span, UTC is shown. */
static struct zone zone_of(struct value time, int64_t seconds)
{
	struct zone zone = { 0 };
	struct value location, cached, name;
	struct value_text text;
	int64_t start, end;

	if (!follow_field(time, "loc", &location) ||
	    !integer_field(location, "cacheStart", &start) ||
	    !integer_field(location, "cacheEnd", &end) || seconds < start || seconds >= end ||
	    !follow_field(location, "cacheZone", &cached) ||
	    !integer_field(cached, "offset", &zone.offset) || zone.offset != (int32_t)zone.offset ||
	    !value_field(cached, "name", &name) || !value_text(name, &text))
		return (struct zone){ 0, "UTC" };
	for (size_t i = 0; i < MIN(text.bytes.size, sizeof(zone.name) - 1); i++) {
		uint8_t byte = text.bytes.data[i];

		zone.name[i] = (char)(byte >= ' ' && byte < 0x7f ? byte : '?');
	}
	return zone;
}

static void spell_offset(struct buffer *text, int64_t offset)
{
	int64_t minutes = imaxabs(offset / 60);

	buffer_printf(text, " %c%02" PRId64 "%02" PRId64, offset <= -60 ? '-' : '+', minutes / 60,
		      minutes % 60);
}

static uint64_t seconds_since_1970(uint64_t wall, uint64_t extension)
{
	uint64_t since_year_1 = wall & HAS_MONOTONIC
					? SECONDS_TO_1885 + (wall << 1 >> (NANOSECOND_BITS + 1))
					: extension;

	return since_year_1 - SECONDS_TO_1970;
}

bool go_time_nanoseconds(struct value time, __int128 *nanoseconds)
{
	int64_t wall, extension;

	if (!integer_field(time, "wall", &wall) || !integer_field(time, "ext", &extension))
		return false;
	*nanoseconds = (__int128)(int64_t)seconds_since_1970(wall, extension) * NS_PER_SECOND +
		       (wall & ((1U << NANOSECOND_BITS) - 1));
	return true;
}

static bool spell_time(struct buffer *text, struct value time)
{
	int64_t packed, extension;

	if (!integer_field(time, "wall", &packed) || !integer_field(time, "ext", &extension))
		return false;

	uint64_t wall = packed, nanoseconds = wall & ((1U << NANOSECOND_BITS) - 1);
	uint64_t seconds = seconds_since_1970(wall, extension);
	struct zone zone = zone_of(time, (int64_t)seconds);
	time_t local = (time_t)(seconds + zone.offset);
	struct tm date;

	if (nanoseconds >= NS_PER_SECOND || !gmtime_r(&local, &date))
		return false;
	buffer_printf(text, "%.4ld-%02d-%02d %02d:%02d:%02d", date.tm_year + 1900L, date.tm_mon + 1,
		      date.tm_mday, date.tm_hour, date.tm_min, date.tm_sec);
	spell_fraction(text, nanoseconds, NS_PER_SECOND);
	spell_offset(text, zone.offset);
	if (*zone.name)
		buffer_printf(text, " %s", zone.name);
	else
		spell_offset(text, zone.offset);
	if (wall & HAS_MONOTONIC) {
		uint64_t reading = extension < 0 ? -(uint64_t)extension : (uint64_t)extension;

		buffer_printf(text, " m=%c%" PRIu64 ".%09" PRIu64, extension < 0 ? '-' : '+',
			      reading / NS_PER_SECOND, reading % NS_PER_SECOND);
	}
	return true;
}

bool spell_go_time(struct buffer *text, struct value value)
{
	const char *name = value.type->name;

	if (*name != 't')
		return false;
	if (value.type->kind == VALUE_SIGNED && strcmp(name, "time.Duration") == 0) {
		spell_go_duration(text, (int64_t)value_integer(value));
		return true;
	}
	return strcmp(name, "time.Time") == 0 && spell_time(text, value);
}
