/* Copies entries out of a Go map. Both of Go's layouts keep them in groups of eight. */
#include "libmcount/maps.h"

#include "libmcount/read.h"
#include "utils/base/compiler.h"

#define GROUP_SLOTS 8
/* A map that was emptied stays large, and the probe must not search all of it. */
#define SPARE_GROUPS 16
/* A slot's byte tells whether it is in use: in a table by its top bit, in a bucket by its size. */
#define TABLE_SLOT_IS_FREE 0x80
#define BUCKET_SLOT_IS_USED 5
#define BUCKETS_ARE_WRITTEN 4

struct harvest {
	const struct capture_map *layout;
	uint8_t *to;
	uint32_t count, most;
	bool has_changed; /* while it was read, under a lock that the probe does not hold */
};

static uint64_t map_word(uint64_t address)
{
	uint64_t word;

	return agent_read(&word, address, sizeof(word)) ? word : 0;
}

static bool copy_part(uint8_t *entry, const struct capture_map_part *part, uint64_t group,
		      uint64_t slot)
{
	return !part->size ||
	       agent_read(entry + part->at, group + part->first + slot * part->stride, part->size);
}

static bool is_unchanged(const uint8_t *copy, uint64_t address, size_t size)
{
	for (size_t at = 0; at < size; at += sizeof(uint64_t)) {
		uint8_t now[sizeof(uint64_t)];
		size_t part = MIN(size - at, sizeof(now));

		if (!agent_read(now, address + at, part))
			return false;
		while (part--)
			if (now[part] != copy[at + part])
				return false;
	}
	return true;
}

/* A key that is there before its value is read, and still is afterwards, had that value. */
static void copy_entry(struct harvest *harvest, uint64_t group, uint64_t slot, uint8_t state)
{
	const struct capture_map *layout = harvest->layout;
	const struct capture_map_part *key = &layout->key;
	uint8_t *entry = harvest->to + (size_t)harvest->count * layout->entry_size;

	if (!copy_part(entry, key, group, slot) || !copy_part(entry, &layout->value, group, slot))
		return;
	harvest->count++;
	harvest->has_changed |= !is_unchanged(entry + key->at,
					      group + key->first + slot * key->stride, key->size) ||
				!is_unchanged(&state, group + slot, sizeof(state));
}

static void copy_groups(struct harvest *harvest, uint64_t group, uint64_t groups)
{
	const struct capture_map *layout = harvest->layout;

	for (groups = MIN(groups, harvest->most + SPARE_GROUPS);
	     group && groups && harvest->count < harvest->most;
	     groups--, group += layout->group_size) {
		uint64_t states;

		if (!agent_read(&states, group, sizeof(states)))
			return;
		for (uint64_t slot = 0; slot < GROUP_SLOTS && harvest->count < harvest->most;
		     slot++, states >>= 8) {
			bool is_used = layout->has_tables ? !(states & TABLE_SLOT_IS_FREE)
							  : (uint8_t)states >= BUCKET_SLOT_IS_USED;

			if (is_used)
				copy_entry(harvest, group, slot, (uint8_t)states);
		}
	}
}

static bool is_being_written(const struct capture_map *layout, uint64_t map)
{
	uint8_t flags;

	return !agent_read(&flags, map + layout->writing, sizeof(flags)) ||
	       (layout->has_tables ? flags : flags & BUCKETS_ARE_WRITTEN);
}

uint32_t copy_map_entries(const struct capture_map *layout, uint64_t map, uint8_t *to,
			  uint32_t most)
{
	struct harvest harvest = { .layout = layout, .most = most };
	uint64_t groups = map_word(map + layout->groups), size = map_word(map + layout->size);

	harvest.to = to;
	if (is_being_written(layout, map))
		return 0;
	if (!layout->has_tables) {
		uint64_t buckets = (uint64_t)1 << (size & 63);

		/* While it grows, an entry is in use in one of the two arrays only. */
		copy_groups(&harvest, groups, buckets);
		copy_groups(&harvest, map_word(map + layout->old_groups), buckets / 2);
	} else if (size) {
		uint64_t table = map_word(groups);

		copy_groups(&harvest, map_word(table + layout->table_groups),
			    map_word(table + layout->table_mask) + 1);
	} else {
		copy_groups(&harvest, groups, 1);
	}
	return harvest.has_changed || is_being_written(layout, map) ? 0 : harvest.count;
}
