/* The browser's state, shared by its main loop, its keys and its drawing. */
#pragma once

#include "utils/show/tui/job.h"
#include "utils/show/tui/seek.h"
#include "utils/show/tui/source.h"

/* The first three are loaded in the background, in this order unless another is waited for. */
enum screen_id {
	SCREEN_GRAPH,
	SCREEN_REPORT,
	SCREEN_TASKS,
	SCREEN_REPLAY,
	SCREEN_COLUMNS,
	SCREEN_INFO,
	SCREEN_HELP,
	SCREEN_COUNT
};

struct browser {
	struct view *view; /* the loader's, while that runs */
	struct screen *screens[SCREEN_COUNT];
	enum screen_id shown, shown_before;
	bool awaits_focus; /* the screen is to turn to `subject` once it is loaded */
	const char *subject;

	struct background_job loader;
	struct screen *loading;
	atomic_uint percent_loaded; /* only shown, so any recent value will do */
	size_t warnings, damage_listed;

	struct seek seek;
	struct buffer search;
	bool is_typing, has_quit;
	const char *message; /* shown until the next key */

	struct row row;
	struct source_cache source;
};

static inline struct screen *shown_screen(const struct browser *browser)
{
	return browser->screens[browser->shown];
}

/* keys.c */
void browser_take_key(struct browser *browser, int key);
void keys_describe(struct screen *help);

/* draw.c */
size_t rows_that_fit(void);
void browser_draw(struct browser *browser, bool is_busy);
