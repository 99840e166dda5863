/*
 * Which records a filter keeps, for the rules that a reader cannot apply from the top down: -C,
 * --follow and several triggers. They are worked out only as far as they are asked about.
 */
#pragma once

#include "utils/trace/read/block.h"

struct verdicts {
	struct buffer *kept; /* by block index: a bit for each record */
	uint64_t *decided;   /* by task: its records before this position are */
	struct map spanning; /* spanning_key() -> the position of that call's entry */
	void (*decide_more)(struct verdicts *verdicts); /* NULL once all are decided */
};

/* How a checkpoint knows a call. `depth` counts all its stored callers. */
static inline uint64_t spanning_key(uint32_t origin_block, uint32_t task, uint32_t depth)
{
	return ((uint64_t)origin_block << 32 | task) * 0x9e3779b97f4a7c15U + depth;
}

static inline bool verdicts_keep(struct verdicts *verdicts, uint32_t task, uint64_t position)
{
	const struct buffer *bits = &verdicts->kept[position >> 32];
	uint32_t record = (uint32_t)position;

	while (verdicts->decide_more && position >= verdicts->decided[task])
		verdicts->decide_more(verdicts);
	return record / 8 < bits->size && bits->bytes[record / 8] >> record % 8 & 1;
}

/* For the entry just taken. Only a checkpoint that follows a gap has verdicts of its own. */
HOT bool verdicts_keep_entry(struct verdicts *verdicts, uint32_t task, uint32_t depth,
			     const struct records *records, const struct entry_record *entry,
			     const struct restart *restart)
{
	if (!entry->is_resumed || restart->is_here)
		return verdicts_keep(verdicts, task, records_position(records));

	uint64_t key = spanning_key(entry->block, task, depth);

	while (verdicts->decide_more && !map_get(&verdicts->spanning, key))
		verdicts->decide_more(verdicts);
	return verdicts_keep(verdicts, task, map_get(&verdicts->spanning, key));
}
