/* Finds the end of a call that outlasts its block, reading only the lists of such ends. */
#pragma once

#include "utils/trace/read/block.h"

typedef bool task_test(void *context, uint32_t task);

struct closings {
	const struct task_table *tasks;
	task_test *is_wanted;
	void *context;
	struct map by_origin; /* block number -> the ends found of calls entered there */
	bool *is_read;	      /* by block index */
	struct stream_reader reader;
	struct buffer list;
};

void closings_init(struct closings *closings, const struct task_table *tasks, task_test *is_wanted,
		   void *context);
void closings_free(struct closings *closings);

struct spanning_call {
	uint32_t origin; /* the number of the block it was entered in */
	uint32_t task, depth;
	uint64_t start; /* as stored */
	size_t open_at; /* the index of a block at whose end it is open */
};

/* Sets the index of the block where it ends. The results last until the next search. */
struct exit_record closings_find(struct closings *closings, const struct spanning_call *call,
				 size_t *index);

/* No more calls of that block will be asked about. */
void closings_forget(struct closings *closings, uint32_t origin);
