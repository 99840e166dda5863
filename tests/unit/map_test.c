/* The hash map agrees with a plain array under random puts and removals. */
#include "tests/unit/check.h"
#include "utils/base/map.h"

enum {
	KEYS = 500,
	STEPS = 200000
};

/* Keys that differ only in their high bits, and the key zero, must work too. */
static uint64_t key_of(size_t index)
{
	return index % 2 ? (uint64_t)index << 48 : index;
}

int main(void)
{
	static uint64_t model[KEYS];
	struct map map = { 0 };
	size_t present = 0, visited = 0;

	for (int step = 0; step < STEPS; step++) {
		size_t index = random_below(KEYS);

		CHECK_EQUAL(map_get(&map, key_of(index)), model[index]);
		present -= model[index] != 0;
		model[index] = random_one_in(2) ? 0 : random_next() | 1;
		present += model[index] != 0;
		map_put(&map, key_of(index), model[index]);
		CHECK_EQUAL(map.count, present);
	}
	map_for_each(entry, &map) {
		CHECK_EQUAL(map_get(&map, entry->key), entry->value);
		visited++;
	}
	CHECK_EQUAL(visited, present);
	map_free(&map);
	return 0;
}
