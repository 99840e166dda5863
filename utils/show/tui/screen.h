/* A screen is a list of rows with a cursor. Moving, searching and drawing are the same for all. */
#pragma once

#include "utils/show/text/report.h"

enum action {
	ACTION_CHOOSE,
	ACTION_FOLD,
	ACTION_UNFOLD,
	ACTION_FOLD_ALL,
	ACTION_UNFOLD_ALL,
	ACTION_LONGEST_CHILD,
	ACTION_SORT,
	ACTION_FIRST,
	ACTION_LAST,
	ACTION_PREVIOUS_TASK,
	ACTION_NEXT_TASK,
	ACTION_BACK,
};

/* Its texts are not yet safe for a terminal. */
struct row {
	struct buffer figures, label; /* the label is indented by the depth, and can be searched */
	uint32_t depth;
	const char *function; /* or NULL; it lasts as long as the screen */
	uint32_t task;	      /* that choosing the row leads to, or 0 */
	const char *file;
	uint32_t line;
	bool is_event, is_closing;
};

static inline void row_free(struct row *row)
{
	buffer_free(&row->figures);
	buffer_free(&row->label);
}

struct screen;

/* Any method may be NULL, but for the first three. */
struct screen_kind {
	void (*describe)(const struct screen *screen, struct buffer *title, struct buffer *heading);
	void (*fill_row)(const struct screen *screen, size_t index, struct row *row);
	void (*free)(struct screen *screen);
	/* Reads the whole trace, on another thread. No other method uses the view's names. */
	void (*load)(struct screen *screen);
	/* False if the action means nothing here. */
	bool (*act)(struct screen *screen, enum action action);
	/* Turns to a function, or with NULL back to the whole. False if it is not there. */
	bool (*focus)(struct screen *screen, const char *function);
	/* For rows that are fetched as the cursor nears them. True while that goes on. */
	bool (*update)(struct screen *screen);
	/* Notes the cursor's place for ACTION_BACK, where an index would not last. */
	void (*remember)(struct screen *screen);
};

struct screen {
	const struct screen_kind *kind;
	struct view *view;
	size_t count, cursor; /* the cursor may lie past the rows that have come so far */
	size_t cursor_line; /* where on the terminal the cursor stays, counted from the first row */
	size_t shift;	    /* columns scrolled out to the left */
	bool is_loaded, has_more_before, has_more_after;
};

static inline bool screen_has_cursor(const struct screen *screen)
{
	return screen->is_loaded && screen->cursor < screen->count;
}

/* The row's buffers are reused. */
static inline void screen_read_row(const struct screen *screen, size_t index, struct row *row)
{
	*row = (struct row){ .figures = row->figures, .label = row->label };
	row->figures.size = row->label.size = 0;
	screen->kind->fill_row(screen, index, row);
}

struct screen *graph_screen_create(struct view *view);
struct screen *report_screen_create(struct view *view, const struct report_options *options);
struct screen *tasks_screen_create(struct view *view);

/* Of a report screen that is loaded. */
struct table *report_screen_table(struct screen *screen);

struct screen *columns_screen_create(void);
void columns_screen_show_table(struct screen *screen, struct table *table);

/* It needs a view of its own, which it reads on another thread; that rings the `bell` eventfd. */
struct screen *replay_screen_create(struct view *view, int bell);
void replay_screen_show_task(struct screen *screen, uint32_t task);

/* Asks the thread to stop. False while it has not. */
bool replay_screen_stop(struct screen *screen);

struct screen *text_screen_create(const char *title);
void text_screen_add(struct screen *screen, const char *format, ...) PRINTF_LIKE(2, 3);

/* One column of figures: two spaces, and then DURATION_WIDTH. */
void add_figure(struct buffer *figures, enum column_unit unit, uint64_t value);
void add_heading(struct buffer *heading, const char *text, bool is_sort_key);
