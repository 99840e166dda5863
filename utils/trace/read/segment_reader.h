/* The first part of a walk: reads its blocks in order, and hands out their segments. */
#pragma once

#include "utils/trace/read/closings.h"
#include "utils/trace/read/selection.h"

/* One task's records in one block. Or a cut: reading stops here, and all open calls end. */
struct queued_segment {
	struct queued_segment *next; /* of the same task */
	bool is_cut;
	uint32_t task, tid;
	size_t index;		    /* of its block */
	struct shared_block *block; /* NULL if the records were copied, to just after this struct */
	size_t copied_size;
	struct records records;
	union {
		struct restart restart; /* for the records of a checkpoint */
		struct cut cut;
	};
};

struct segment_reader {
	const struct selection *selection;
	const struct walk_options *options;
	const struct map *live_tasks; /* those with open calls or queued segments */

	/* One pass over the blocks serves the selected tasks with ids in this interval. */
	uint32_t first_task, last_task;
	uint32_t streamed_task; /* if not 0, the records of the others are copied for later */
	size_t copied_size;

	size_t next_block, end_block;
	size_t blocks_in_range;	      /* the later ones start after the range */
	struct shared_block *current; /* next_block, if some of its segments were handed out */
	size_t next_segment;
	VECTOR(uint64_t) horizons; /* as each of its segments comes up */
	uint64_t horizon;	   /* nothing that is still to come is earlier */
	bool is_resuming, is_done;
	bool has_passed_range; /* set by whoever meets a record after it */
	struct restart restart;
	size_t held_blocks, blocks_read;
	struct stream_reader streams;
	struct closings closings;
};

bool segment_reader_wants(const struct segment_reader *reader, uint32_t task);

/* Every segment must be freed before its pass ends. */
void segment_reader_begin_pass(struct segment_reader *reader);
void segment_reader_end_pass(struct segment_reader *reader);

/* Goes one step further, which may give no segment. The last gives a cut, and sets is_done. */
struct queued_segment *segment_reader_next(struct segment_reader *reader);
void segment_free(struct segment_reader *reader, struct queued_segment *segment);
