/* A hash map from any 64-bit key to a non-zero number or pointer. All zeros is an empty one. */
#pragma once

#include <stddef.h>
#include <stdint.h>

struct map_entry {
	uint64_t key;
	union {
		uint64_t value; /* zero marks a free entry */
		void *pointer;
	};
};

struct map {
	struct map_entry *entries;
	size_t count, capacity;
};

/* Zero, or NULL, where the key is absent. */
uint64_t map_get(const struct map *map, uint64_t key);
void *map_get_pointer(const struct map *map, uint64_t key);

/* Putting zero removes the key. */
void map_put(struct map *map, uint64_t key, uint64_t value);
void map_put_pointer(struct map *map, uint64_t key, void *pointer);
void map_remove(struct map *map, uint64_t key);
void map_free(struct map *map);

/* The first used entry at or after `index`, or NULL. */
struct map_entry *map_entry_from(const struct map *map, size_t index);

/* The map must not gain or lose keys during the loop. */
#define map_for_each(entry, map)                                                                   \
	for (struct map_entry * (entry) = map_entry_from(map, 0); (entry);                         \
	     (entry) = map_entry_from(map, (size_t)((entry) - (map)->entries) + 1))
