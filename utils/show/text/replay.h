/* Prints calls as nested text, in the order they happened. */
#pragma once

#include "utils/show/text/view.h"

enum {
	MAX_COLUMN_OFFSET = 1000
};

struct replay_options {
	const char *fields;
	uint64_t column_offset;
	bool by_task, column_view, task_newline;
	bool event_full, flat, no_merge, no_comment, libname;
};

bool replay_print(struct view *view, const struct replay_options *options, struct error *error);
