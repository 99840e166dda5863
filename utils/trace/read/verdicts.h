/*
 * Which records a filter keeps, for the rules that a reader cannot apply from the top down: -C,
 * --follow and several triggers. They are worked out only as far as they are asked about.
 */
#pragma once

#include "utils/trace/read/block.h"

enum verdict {
	VERDICT_HIDDEN,
	VERDICT_KEPT,
	VERDICT_LEAF = 3, /* an entry that is kept, with nothing shown before its exit */
};

#define VERDICTS_PER_BYTE 4

/* How far one task's verdicts are known. */
struct task_verdicts {
	uint64_t decided;	/* the position up to which they are */
	uint64_t possible_leaf; /* the position after a kept entry that may yet be one, or 0 */
};

struct verdicts {
	struct buffer *blocks;	     /* by index: two bits for each record */
	struct task_verdicts *tasks; /* by id */
	struct map spanning;	     /* spanning_key() -> the position of that call's entry */
	void (*decide_more)(struct verdicts *verdicts); /* NULL once all are decided */
};

/* How a checkpoint knows a call. `depth` counts all its stored callers. */
static inline uint64_t spanning_key(uint32_t origin_block, uint32_t task, uint32_t depth)
{
	return ((uint64_t)origin_block << 32 | task) * 0x9e3779b97f4a7c15U + depth;
}

static inline unsigned verdict_shift(uint64_t position)
{
	return position % VERDICTS_PER_BYTE * 2;
}

static inline enum verdict verdict_at(struct verdicts *verdicts, uint32_t task, uint64_t position)
{
	const struct buffer *bits = &verdicts->blocks[position >> 32];
	uint32_t byte = (uint32_t)position / VERDICTS_PER_BYTE;

	while (verdicts->decide_more && position >= verdicts->tasks[task].decided)
		verdicts->decide_more(verdicts);
	return byte < bits->size ? (bits->bytes[byte] >> verdict_shift(position)) & 3
				 : VERDICT_HIDDEN;
}

static inline bool verdict_is_leaf(struct verdicts *verdicts, uint32_t task, uint64_t position)
{
	while (verdicts->decide_more && verdicts->tasks[task].possible_leaf == position + 1)
		verdicts->decide_more(verdicts);
	return verdict_at(verdicts, task, position) == VERDICT_LEAF;
}

/* Where the verdict on the entry just taken lies. Only after a gap has a checkpoint its own. */
HOT uint64_t verdict_position(struct verdicts *verdicts, uint32_t task, uint32_t depth,
			      const struct records *records, const struct entry_record *entry,
			      const struct restart *restart)
{
	if (likely(!entry->is_resumed) || restart->is_here)
		return records_position(records);

	uint64_t key = spanning_key(entry->block, task, depth);

	while (verdicts->decide_more && !map_get(&verdicts->spanning, key))
		verdicts->decide_more(verdicts);
	return map_get(&verdicts->spanning, key);
}
