/* Prints calls as nested text, in the order they happened. */
#pragma once

#include "utils/show/text/replay_inlined.h"

enum {
	MAX_COLUMN_OFFSET = 1000
};

struct replay_options {
	const char *fields;
	uint64_t column_offset;
	bool by_task, column_view, task_newline;
	bool as_tree;
	bool event_full, flat, no_merge, no_comment, libname;
};

bool replay_print(struct view *view, const struct replay_options *options, struct error *error);

/* ---- For a view that puts the lines in another order ---- */

struct replay;

/* Prints the heading. NULL if the options are refused. */
struct replay *replay_begin(struct view *view, const struct replay_options *options,
			    struct error *error);
void replay_end(struct replay *replay);

/* Where a line stands. It has inlined functions of its own open. */
struct replay_place {
	struct trace_walk *walk;
	inlined_stack *inlined;
	const char *prefix; /* of an entry, or NULL */
};

/* A task's start gets no line. */
void replay_print_step(struct replay *replay, struct replay_place place, const struct step *step);
void replay_print_line(struct replay *replay, struct replay_place place, const struct step *step,
		       const char *text);
void replay_close_inlined(struct replay *replay, struct replay_place place, uint32_t task);
