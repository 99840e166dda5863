/* Reads a batch of one task's replay from anywhere in a trace, forwards or backwards. */
#pragma once

#include <stdatomic.h>

#include "utils/base/map.h"
#include "utils/show/text/view.h"

enum {
	BATCH_LINES = 8192
};

/* Names a step of a task: the ordinal counts earlier steps of the same time. */
struct position {
	uint64_t time, ordinal;
};

enum line_kind {
	LINE_ENTRY,
	LINE_EXIT,
	LINE_LEAF,
	LINE_FOLDED,
	LINE_OF_EVENT,
};

struct replay_line {
	struct position position;
	enum line_kind kind;
	uint32_t depth;
	uint64_t duration, fold_key;
	const char *function, *file;
	uint32_t line;
	bool has_brackets; /* in its function's name */
	char *text;	   /* owned: the arguments, or the event in words; may be NULL */
	char *ending;	   /* owned: " = results;" and any marks; NULL for a plain ";" */
	/* Where an event leads: to a waker just before it woke this task, or to a child. */
	uint32_t target;
	uint64_t target_time;
};

typedef VECTOR(struct replay_line) line_list;

/* Takes the line over. An exit right after its entry makes a leaf of that. */
void lines_append(line_list *lines, struct replay_line line);

/* Frees `count` lines from `first`, and closes the gap. */
void lines_remove(line_list *lines, size_t first, size_t count);

/* Calls at `depth` or deeper are folded, but for those in `toggled`, which are the other way. */
struct folds {
	uint32_t depth;
	struct map toggled; /* by fold_key */
};

struct line_batch {
	struct view *view;
	uint32_t task;
	struct folds folds;
	bool is_backward;
	atomic_bool is_cancelled; /* only a request: the job's end publishes its lines */
	/* Lines are read from here on, or before here. Afterwards it is the batch's other end. */
	struct position edge;
	uint64_t span; /* how far back to look at first; adjusted to suit the next batch */
	line_list lines;
	bool has_more;
};

/* It gives at least one line if there is one. */
void line_batch_read(struct line_batch *batch);
