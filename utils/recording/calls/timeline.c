/*
 * Turns stamps into time. The scale is measured over growing intervals, so that start-up need not
 * wait for it, and is steered towards the kernel's clock without ever making time jump.
 */
#include "utils/recording/calls/timeline.h"

#include <stdio.h>
#include <stdlib.h>
#include <string.h>

#include "machine/counter.h"
#include "utils/base/compiler.h"

#define FIRST_INTERVAL (500 * NS_PER_US)
#define LONGEST_INTERVAL NS_PER_SECOND

/* A larger error comes from a suspend or a migration, and is corrected at once. */
#define LARGEST_STEERED_SHARE 100

#define MOST_DROPPED_BITS 24

/* In ticks, and in nanoseconds: so little that the product with the scale fits in a word. */
#define LONGEST_SPAN (1U << 24)

static bool names_clock_source(const char *list, const char *source)
{
	char path[128];
	char word[64];
	bool is_named = false;

	snprintf(path, sizeof(path), "/sys/devices/system/clocksource/clocksource0/%s_clocksource",
		 list);

	FILE *file = fopen(path, "re");

	while (file && !is_named && fscanf(file, "%63s", word) == 1)
		is_named = strcmp(word, source) == 0;
	if (file)
		fclose(file);
	return is_named;
}

/* A guest may prefer its hypervisor's clock, but the kernel withdraws a distrusted counter. */
bool counter_is_trusted(void)
{
	return names_clock_source("current", COUNTER_CLOCK_SOURCE) ||
	       (names_clock_source("current", GUEST_CLOCK_SOURCE) &&
		names_clock_source("available", COUNTER_CLOCK_SOURCE));
}

static uint64_t read_in_order(const struct timeline *timeline)
{
	uint64_t stamp =
		timeline->clock == CLOCK_KIND_COUNTER ? read_counter_in_order() : monotonic_time();

	return stamp & UINT64_MAX << timeline->dropped_bits;
}

/* Returns the stamp that has just ended. */
static uint64_t await_step(const struct timeline *timeline)
{
	uint64_t stamp = read_in_order(timeline);

	while (read_in_order(timeline) == stamp)
		continue;
	return stamp;
}

uint64_t timeline_now(const struct timeline *timeline)
{
	return timeline->step ? await_step(timeline) : read_in_order(timeline);
}

/* A clock is fine enough if it has moved by the next reading. The least of a few tries. */
static uint64_t measure_step(const struct timeline *timeline)
{
	const uint64_t steps = 4, tries = 3,
		       rate = timeline->clock == CLOCK_KIND_COUNTER ? slow_counter_rate() : 0;
	uint64_t least = UINT64_MAX, repeats = 0;

	if (rate)
		return MAX((NS_PER_SECOND << timeline->dropped_bits) / rate, 1);
	for (uint64_t i = 0; i < steps * tries; i++) {
		uint64_t first = read_in_order(timeline);

		repeats += read_in_order(timeline) == first;
	}
	for (uint64_t try = 0; repeats && try < tries; try++) {
		await_step(timeline);

		uint64_t start = monotonic_time();

		for (uint64_t i = 0; i < steps; i++)
			await_step(timeline);
		least = MIN(least, (monotonic_time() - start) / steps);
	}
	return repeats ? least : 0;
}

uint64_t timeline_stamp_as_probes_do(const struct timeline *timeline)
{
	return timeline->clock == CLOCK_KIND_COUNTER ? read_counter() : monotonic_time();
}

/* The tightest of a few tries, since the thread may be preempted in one. */
static void measure(uint64_t *stamp, uint64_t *time)
{
	uint64_t narrowest = UINT64_MAX;

	for (int i = 0; i < 4; i++) {
		uint64_t before = read_counter_in_order();
		uint64_t now = monotonic_time();
		uint64_t width = read_counter_in_order() - before;

		if (width < narrowest) {
			narrowest = width;
			*stamp = before + width / 2;
			*time = now;
		}
	}
}

void timeline_start(struct timeline *timeline, enum clock_kind clock)
{
	const char *bits = getenv(CLOCK_BITS_VARIABLE);

	*timeline = (struct timeline){
		.clock = clock,
		.interval = FIRST_INTERVAL,
		.dropped_bits = bits ? (unsigned)MIN(strtoul(bits, NULL, 10), MOST_DROPPED_BITS) : 0
	};
	timeline->step = measure_step(timeline);
	if (clock == CLOCK_KIND_COUNTER)
		measure(&timeline->measured_stamp, &timeline->measured_time);
	else
		timeline->scale = INT64_C(1) << TIMELINE_SCALE_BITS;
}

void timeline_calibrate(struct timeline *timeline)
{
	uint64_t stamp = 0;
	uint64_t time = 0;

	if (timeline->clock != CLOCK_KIND_COUNTER)
		return;
	while (monotonic_time() - timeline->measured_time < timeline->interval)
		if (timeline->scale)
			return;
	measure(&stamp, &time);

	uint64_t elapsed = time - timeline->measured_time;
	double scale = (double)elapsed / (double)(stamp - timeline->measured_stamp) *
		       (double)(INT64_C(1) << TIMELINE_SCALE_BITS);
	uint64_t shown = timeline->scale ? timeline_time(timeline, stamp) : time;

	timeline->interval = MIN(2 * elapsed, LONGEST_INTERVAL);

	double correction = (double)(int64_t)(time - shown) / (double)timeline->interval;
	bool is_steered = MAX(correction, -correction) * LARGEST_STEERED_SHARE < 1;

	timeline->stamp = timeline->measured_stamp = stamp;
	timeline->measured_time = time;
	timeline->time = is_steered ? shown : time;
	timeline->scale = (int64_t)(is_steered ? scale * (1 + correction) : scale);
}

struct time_span timeline_span(const struct timeline *timeline, uint64_t stamp, uint64_t latest)
{
	struct time_span span = { stamp, timeline_time(timeline, stamp), (uint64_t)timeline->scale,
				  LONGEST_SPAN };

	if (span.time > latest)
		span.ticks = 0;
	else if (span.scale >> TIMELINE_SCALE_BITS ||
		 latest - span.time < LONGEST_SPAN * span.scale >> TIMELINE_SCALE_BITS)
		span.ticks =
			(MIN(latest - span.time, LONGEST_SPAN) << TIMELINE_SCALE_BITS) / span.scale;
	return span;
}
