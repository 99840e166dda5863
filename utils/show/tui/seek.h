/* Moves a screen's cursor to a row of some kind, a little at a time, for it may be far away. */
#pragma once

#include "utils/show/tui/screen.h"

enum seek_goal {
	SEEK_NOTHING,
	SEEK_TEXT,
	SEEK_CALLER,
	SEEK_SIBLING,
};

struct seek {
	enum seek_goal goal;
	struct screen *screen;
	bool is_backward;
	const char *text;
	/* The rest is for seek.c. */
	uint32_t depth;
	size_t origin, origin_line;
	struct row row;
};

enum seek_outcome {
	SEEK_FOUND,
	SEEK_FAILED,
	SEEK_GOES_ON,
	SEEK_NEEDS_ROWS,
};

/* With the public fields set, and the cursor on a row. */
void seek_begin(struct seek *seek);

/* The goal is SEEK_NOTHING again once it has been found, or has failed. */
enum seek_outcome seek_continue(struct seek *seek);

/* Puts the cursor back. */
void seek_abandon(struct seek *seek);
