/* A hash map with linear probing. */
#include "utils/base/map.h"

#include <stdlib.h>

#include "utils/base/alloc.h"

static size_t home_of(const struct map *map, uint64_t key)
{
	uint64_t mixed = (key ^ key >> 32) * 0x9e3779b97f4a7c15U;

	return (mixed ^ mixed >> 32) & (map->capacity - 1);
}

static struct map_entry *place_of(const struct map *map, uint64_t key)
{
	size_t index = home_of(map, key);

	while (map->entries[index].value && map->entries[index].key != key)
		index = (index + 1) & (map->capacity - 1);
	return &map->entries[index];
}

static void grow(struct map *map)
{
	struct map grown = { .count = map->count, .capacity = MAX(map->capacity * 2, 8) };

	grown.entries = xcalloc(grown.capacity, sizeof(*grown.entries));
	map_for_each(entry, map)
		*place_of(&grown, entry->key) = *entry;
	free(map->entries);
	*map = grown;
}

uint64_t map_get(const struct map *map, uint64_t key)
{
	return map->count ? place_of(map, key)->value : 0;
}

void *map_get_pointer(const struct map *map, uint64_t key)
{
	return map->count ? place_of(map, key)->pointer : NULL;
}

void map_put(struct map *map, uint64_t key, uint64_t value)
{
	if (!value) {
		map_remove(map, key);
		return;
	}
	if ((map->count + 1) * 3 > map->capacity * 2)
		grow(map);

	struct map_entry *entry = place_of(map, key);

	map->count += !entry->value;
	*entry = (struct map_entry){ .key = key, .value = value };
}

void map_put_pointer(struct map *map, uint64_t key, void *pointer)
{
	map_put(map, key, (uintptr_t)pointer);
}

void map_remove(struct map *map, uint64_t key)
{
	if (!map_get(map, key))
		return;

	size_t mask = map->capacity - 1;
	size_t hole = (size_t)(place_of(map, key) - map->entries);

	/* Pull later entries back, so that no probe stops early at the hole. */
	for (size_t next = (hole + 1) & mask; map->entries[next].value; next = (next + 1) & mask) {
		size_t home = home_of(map, map->entries[next].key);

		if (((next - home) & mask) >= ((next - hole) & mask)) {
			map->entries[hole] = map->entries[next];
			hole = next;
		}
	}
	map->entries[hole].value = 0;
	map->count--;
}

void map_free(struct map *map)
{
	free(map->entries);
	*map = (struct map){ 0 };
}

struct map_entry *map_entry_from(const struct map *map, size_t index)
{
	for (; index < map->capacity; index++)
		if (map->entries[index].value)
			return &map->entries[index];
	return NULL;
}
