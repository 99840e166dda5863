/* Holds merged histograms to the sorted values that went into them. */
#include "utils/show/analysis/histogram.h"

#include "tests/unit/check.h"

enum {
	MAX_VALUES = 2000
};

static int compare_values(const void *a, const void *b)
{
	return COMPARE(*(const uint64_t *)a, *(const uint64_t *)b);
}

static void check_against(const struct histogram *histogram, const uint64_t *sorted, size_t count)
{
	uint64_t bound = UINT64_C(1) << random_below(64), below = 0;

	CHECK_EQUAL(histogram->count, count);
	CHECK_EQUAL(histogram_percentile(histogram, 0), sorted[0]);
	CHECK_EQUAL(histogram_percentile(histogram, 1000), sorted[count - 1]);
	for (unsigned per_mille = 1; per_mille < 1000; per_mille += 7) {
		uint64_t exact = sorted[(count * per_mille + 999) / 1000 - 1];
		uint64_t got = histogram_percentile(histogram, per_mille);

		CHECK(MAX(got, exact) - MIN(got, exact) <= exact / 64);
	}
	while (below < count && sorted[below] < bound)
		below++;
	CHECK_EQUAL(histogram_count_between(histogram, 0, bound), below);
}

int main(void)
{
	static uint64_t values[MAX_VALUES];

	for (int round = 0; round < 300; round++) {
		struct histogram parts[2] = { 0 };
		size_t count = 1 + random_below(random_one_in(4) ? 4 : MAX_VALUES);
		uint64_t shift = random_below(64), spread = 1 + random_below(64 - shift);

		for (size_t i = 0; i < count; i++) {
			values[i] = random_next() >> (shift + random_below(spread));
			histogram_add(&parts[random_below(2)], values[i]);
		}
		histogram_merge(&parts[0], &parts[1]);
		qsort(values, count, sizeof(*values), compare_values);
		check_against(&parts[0], values, count);
		histogram_free(&parts[0]);
		histogram_free(&parts[1]);
	}
	return 0;
}
