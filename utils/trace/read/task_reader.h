/* The second part of a walk: one for each task reads its segments as far as the next step shown. */
#pragma once

#include "utils/trace/read/segment_reader.h"
#include "utils/trace/read/stack.h"

/* How a call that is entered in the current segment ends. */
struct ending {
	uint64_t time;
	uint32_t payload; /* how far before the end of the extras it starts; 0 for a plain return */
	uint32_t size;	  /* of that; ENDS_LATER if the call outlasts the segment */
};

#define ENDS_LATER UINT32_MAX

/* The next step of a reader that is ready. */
struct next_step {
	enum step_kind kind;
	uint64_t time, position;
	bool is_hidden;
	bool owns_results;
	size_t end_index; /* of an entry that outlasts its segment: the block it ends in */
	union {
		struct exit_record exit; /* of an entry too */
		struct task_event event;
	};
};

/* What a reader needs only while it has a segment to read. */
struct task_queue {
	struct queued_segment *segment, *last_segment;
	struct next_step next;
	VECTOR(struct ending) endings; /* found when first needed, from that entry on */
	size_t entries;		       /* taken since then */
	bool is_past_range;
};

struct task_reader {
	uint32_t task, tid;
	bool is_ready; /* queue->next is a step, and the reader is current or in the heap */
	struct stack stack;
	struct task_queue *queue;
};

/* The readers of one walk, and what they share. */
struct task_readers {
	struct selection selection;
	struct walk_options options;
	bool has_late_rules; /* which need a call's end or values */
	struct frame root;
	struct segment_reader segments;
	struct map by_task;
	VECTOR(struct task_reader *) spare_readers;
	VECTOR(struct task_queue *) spare_queues;

	struct step step;	     /* the last one delivered */
	struct task_reader *current; /* by this one */
	uint32_t entered_level;	     /* of its last entry */
	/* The step may point into these, so they are freed before the next. */
	VECTOR(struct queued_segment *) spent_segments;
	VECTOR(void *) spent_values;
};

/* It must not move afterwards. Every reader must have been removed before it is freed. */
void task_readers_init(struct task_readers *all, const struct selection *selection,
		       const struct walk_options *options);
void task_readers_free(struct task_readers *all);
void task_readers_free_spent(struct task_readers *all);

struct task_reader *task_reader_for(struct task_readers *all, uint32_t task);
void task_reader_enqueue(struct task_readers *all, struct task_reader *reader,
			 struct queued_segment *segment);
void task_reader_remove(struct task_readers *all, struct task_reader *reader);

/* Reads on until the reader is ready, or its queue is empty. */
void task_reader_advance(struct task_readers *all, struct task_reader *reader);

/* Makes all->step of the reader's next step, and advances. */
void task_reader_deliver(struct task_readers *all, struct task_reader *reader);
