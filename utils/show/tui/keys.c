/* What each key does. Where uftrace has a key for something, it is the same here. */
#include "utils/show/tui/browser.h"
#include "utils/show/tui/terminal.h"

#define SIDEWAYS_STEP 16
#define MAX_SEARCH_SIZE 200

typedef void key_handler(struct browser *browser, int argument);

static void move_rows(struct browser *browser, int rows)
{
	struct screen *screen = shown_screen(browser);

	if (!screen_has_cursor(screen))
		return;
	if (rows < 0) {
		screen->cursor -= MIN(screen->cursor, (size_t)-rows);
		screen->cursor_line -= MIN(screen->cursor_line, (size_t)-rows);
	} else {
		size_t step = MIN(screen->count - 1 - screen->cursor, (size_t)rows);

		screen->cursor += step;
		screen->cursor_line += step;
	}
}

static void move_pages(struct browser *browser, int pages)
{
	move_rows(browser, pages * (int)rows_that_fit());
}

static void move_sideways(struct browser *browser, int direction)
{
	struct screen *screen = shown_screen(browser);

	if (direction > 0)
		screen->shift += SIDEWAYS_STEP;
	else
		screen->shift -= MIN(screen->shift, SIDEWAYS_STEP);
}

static bool try_action(struct browser *browser, enum action action)
{
	struct screen *screen = shown_screen(browser);

	return screen->is_loaded && screen->kind->act && screen->kind->act(screen, action);
}

static void act(struct browser *browser, int action)
{
	if (!try_action(browser, action))
		browser->message = "that key does nothing here; h lists the keys";
}

static void move_to_edge(struct browser *browser, int action)
{
	if (!try_action(browser, action))
		move_rows(browser, action == ACTION_FIRST ? -INT32_MAX : INT32_MAX);
}

static void show(struct browser *browser, int id)
{
	if (browser->shown != (enum screen_id)id)
		browser->shown_before = browser->shown;
	browser->shown = id;
	browser->subject = NULL;
	browser->awaits_focus = true;
}

static bool read_cursor_row(struct browser *browser)
{
	struct screen *screen = shown_screen(browser);

	if (screen_has_cursor(screen))
		screen_read_row(screen, screen->cursor, &browser->row);
	return screen_has_cursor(screen);
}

static void show_function(struct browser *browser, int id)
{
	const char *function = read_cursor_row(browser) ? browser->row.function : NULL;

	show(browser, id);
	browser->subject = function;
}

static void go_back(struct browser *browser, int unused UNUSED)
{
	if (try_action(browser, ACTION_BACK))
		return;
	show(browser, browser->shown_before);
	browser->awaits_focus = false;
}

static void choose(struct browser *browser, int unused UNUSED)
{
	if (!read_cursor_row(browser))
		return;
	if (browser->row.task) {
		replay_screen_show_task(browser->screens[SCREEN_REPLAY], browser->row.task);
		show(browser, SCREEN_REPLAY);
	} else if (browser->shown == SCREEN_REPORT) {
		show_function(browser, SCREEN_GRAPH);
	} else {
		act(browser, ACTION_CHOOSE);
	}
}

static void choose_columns(struct browser *browser, int unused UNUSED)
{
	struct screen *report = browser->screens[SCREEN_REPORT];

	if (browser->shown == SCREEN_COLUMNS) {
		show(browser, SCREEN_REPORT);
	} else if (browser->shown == SCREEN_REPORT && report->is_loaded) {
		columns_screen_show_table(browser->screens[SCREEN_COLUMNS],
					  report_screen_table(report));
		show(browser, SCREEN_COLUMNS);
	} else {
		browser->message = "f chooses the columns of the report; R shows that";
	}
}

static void edit_source(struct browser *browser, int unused UNUSED)
{
	const struct row *row = &browser->row;

	if (!read_cursor_row(browser) || !row->line || !source_is_here(row->file)) {
		browser->message = "this row has no source file on this machine";
		return;
	}
	terminal_suspend();
	if (!source_edit(row->file, row->line))
		browser->message = "the editor failed; name one in $EDITOR";
}

/* A negative goal is sought backwards. */
static void seek(struct browser *browser, int goal)
{
	struct seek *wanted = &browser->seek;

	if (!screen_has_cursor(shown_screen(browser)))
		return;
	if (abs(goal) == SEEK_TEXT && !browser->search.size) {
		browser->message = "nothing has been searched for; press /";
		return;
	}
	wanted->goal = abs(goal);
	wanted->is_backward = goal < 0;
	wanted->screen = shown_screen(browser);
	wanted->text = buffer_text(&browser->search);
	seek_begin(wanted);
}

static void begin_typing(struct browser *browser, int unused UNUSED)
{
	browser->is_typing = true;
	browser->search.size = 0;
}

static void quit(struct browser *browser, int unused UNUSED)
{
	if (browser->shown == SCREEN_HELP)
		go_back(browser, 0);
	else if (browser->shown == SCREEN_COLUMNS)
		show(browser, SCREEN_REPORT);
	else
		browser->has_quit = true;
}

/* A row without words is described with the one before it. */
static const struct binding {
	int key, other_key;
	key_handler *handle;
	int argument;
	const char *names, *help;
} bindings[] = {
	{ 'G', 0, show, SCREEN_GRAPH, "G  g", "the call graph; the graph of this function" },
	{ 'g', 0, show_function, SCREEN_GRAPH, NULL, NULL },
	{ 'R', 0, show, SCREEN_REPORT, "R  r", "the report; this function in the report" },
	{ 'r', 0, show_function, SCREEN_REPORT, NULL, NULL },
	{ 'T', 0, show, SCREEN_TASKS, "T", "the list of goroutines or threads" },
	{ 'L', 0, show, SCREEN_REPLAY, "L", "the replay of one of them" },
	{ 'I', 0, show, SCREEN_INFO, "I", "the trace's facts and warnings" },
	{ PRESSED_ENTER, 0, choose, 0, "Enter",
	  "fold a call, open a row, or go from a wait to its waker" },
	{ PRESSED_BACKSPACE, 'b', go_back, 0, "Backspace  b", "go back" },
	{ PRESSED_UP, 'k', move_rows, -1, "Up Down  k j", "move; also PgUp, PgDn, Home and End" },
	{ PRESSED_DOWN, 'j', move_rows, 1, NULL, NULL },
	{ PRESSED_PAGE_UP, 0, move_pages, -1, NULL, NULL },
	{ PRESSED_PAGE_DOWN, ' ', move_pages, 1, NULL, NULL },
	{ PRESSED_HOME, 0, move_to_edge, ACTION_FIRST, NULL, NULL },
	{ PRESSED_END, 0, move_to_edge, ACTION_LAST, NULL, NULL },
	{ PRESSED_LEFT, 0, move_sideways, -1, "Left Right", "scroll sideways" },
	{ PRESSED_RIGHT, 0, move_sideways, 1, NULL, NULL },
	{ 'n', 0, seek, SEEK_SIBLING, "n  p", "the next or previous sibling" },
	{ 'p', 0, seek, -SEEK_SIBLING, NULL, NULL },
	{ 'u', 0, seek, -SEEK_CALLER, "u  l", "the caller; the longest callee, in the graph" },
	{ 'l', 0, act, ACTION_LONGEST_CHILD, NULL, NULL },
	{ 'c', 0, act, ACTION_FOLD, "c  e", "fold or unfold the direct callees" },
	{ 'e', 0, act, ACTION_UNFOLD, NULL, NULL },
	{ 'C', 0, act, ACTION_FOLD_ALL, "C  E", "fold or unfold all that lies below" },
	{ 'E', 0, act, ACTION_UNFOLD_ALL, NULL, NULL },
	{ 's', 0, act, ACTION_SORT, "s", "sort by the next column" },
	{ 'f', 0, choose_columns, 0, "f", "choose the report's columns" },
	{ 'O', 0, edit_source, 0, "O", "open the source line in $EDITOR" },
	{ '/', 0, begin_typing, 0, "/", "search names, values and waits" },
	{ '>', 'N', seek, SEEK_TEXT, "> N  < P", "the next or previous match" },
	{ '<', 'P', seek, -SEEK_TEXT, NULL, NULL },
	{ ']', 0, act, ACTION_NEXT_TASK, "]  [",
	  "replay the next or previous goroutine or thread" },
	{ '[', 0, act, ACTION_PREVIOUS_TASK, NULL, NULL },
	{ 'h', '?', show, SCREEN_HELP, "h  ?", "this list" },
	{ 'q', 0, quit, 0, "q", "close this list, or quit" },
};

void keys_describe(struct screen *help)
{
	for (size_t i = 0; i < COUNT_OF(bindings); i++)
		if (bindings[i].help)
			text_screen_add(help, "%-14s %s", bindings[i].names, bindings[i].help);
}

static void type(struct browser *browser, int key)
{
	struct buffer *text = &browser->search;

	browser->is_typing = key != PRESSED_ENTER && key != PRESSED_ESCAPE;
	if (key == PRESSED_ENTER) {
		seek(browser, SEEK_TEXT);
	} else if (key == PRESSED_BACKSPACE) {
		while (text->size && (text->bytes[--text->size] & 0xc0) == 0x80)
			continue;
	} else if (key >= ' ' && key <= UINT8_MAX && text->size < MAX_SEARCH_SIZE) {
		buffer_add_byte(text, (uint8_t)key);
	}
}

void browser_take_key(struct browser *browser, int key)
{
	browser->message = NULL;
	if (browser->seek.goal)
		seek_abandon(&browser->seek);
	if (browser->is_typing) {
		type(browser, key);
		return;
	}
	for (size_t i = 0; key && i < COUNT_OF(bindings); i++)
		if (key == bindings[i].key || key == bindings[i].other_key)
			bindings[i].handle(browser, bindings[i].argument);
}
