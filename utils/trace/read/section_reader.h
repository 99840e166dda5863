/*
 * Visits the finished calls of some sections, without the lookahead and ordering of a walk.
 * A call that was open before those sections needs their sums too, so it is set aside.
 */
#pragma once

#include "utils/trace/read/stack.h"

struct section_task {
	struct stack stack;
	uint32_t inherited; /* frames up to this level came from the checkpoint */
};

/* An inherited call that has ended. It owns its values. */
struct border_call {
	struct frame frame;
	struct exit_record exit;
	uint32_t task, level;
	uint32_t parent, parent_level; /* of the shown caller */
};

struct section_reader {
	const struct selection *selection;
	const struct call_visitor *visitor;
	void *state;
	uint64_t time_mask; /* 0 in an untimed trace */
	struct costs costs; /* a copy, to be one step nearer */
	struct frame root;
	struct map tasks;
	struct section_task *spare;
	struct section_task *counted; /* whose shown frames `open_calls` counts */
	uint32_t *open_calls;	      /* by function */
	VECTOR(struct border_call) border;
	struct stream_reader streams;
	struct block block;
};

void section_reader_init(struct section_reader *reader, const struct selection *selection,
			 const struct call_visitor *visitor, size_t worker);
void section_reader_free(struct section_reader *reader);

static inline uint32_t namesake(const struct call_visitor *visitor, uint32_t function)
{
	return visitor->namesakes ? visitor->namesakes[function] : function;
}

/* Unless the restart is here, a checkpoint's frames are inherited from an earlier section. */
void section_reader_block(struct section_reader *reader, size_t index,
			  const struct restart *restart);

/* Ends every open call. */
void section_reader_cut(struct section_reader *reader, struct cut cut);

/* Gives the visitor a call whose sums are whole, unless it is too short. */
void section_reader_finish_call(struct section_reader *reader, const struct border_call *call,
				struct sums *caller);

/* Forgets the tasks and the border calls. */
void section_reader_reset(struct section_reader *reader);
