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

struct harvest {
	const struct capture_map *layout;
	uint8_t *to;
	uint32_t count, most;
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
			uint8_t *entry = harvest->to + (size_t)harvest->count * layout->entry_size;
			bool is_used = layout->has_tables ? !(states & TABLE_SLOT_IS_FREE)
							  : (uint8_t)states >= BUCKET_SLOT_IS_USED;

			harvest->count += is_used && copy_part(entry, &layout->key, group, slot) &&
					  copy_part(entry, &layout->value, group, slot);
		}
	}
}

uint32_t copy_map_entries(const struct capture_map *layout, uint64_t map, uint8_t *to,
			  uint32_t most)
{
	struct harvest harvest = { .layout = layout, .most = most };
	uint64_t groups = map_word(map + layout->groups), size = map_word(map + layout->size);

	harvest.to = to;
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
	return harvest.count;
}
