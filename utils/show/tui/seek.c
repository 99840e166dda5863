/* Moves a screen's cursor to a row of some kind. */
#include "utils/show/tui/seek.h"

#define ROWS_AT_A_TIME 20000

void seek_begin(struct seek *seek)
{
	struct screen *screen = seek->screen;

	screen_read_row(screen, screen->cursor, &seek->row);
	seek->depth = seek->row.depth;
	seek->origin = screen->cursor;
	seek->origin_line = screen->cursor_line;
	if (screen->kind->remember)
		screen->kind->remember(screen);
}

void seek_abandon(struct seek *seek)
{
	struct screen *screen = seek->screen;

	seek->goal = SEEK_NOTHING;
	if (screen->kind->remember) {
		screen->kind->act(screen, ACTION_BACK);
		return;
	}
	screen->cursor = seek->origin;
	screen->cursor_line = seek->origin_line;
}

static enum seek_outcome judge_row(struct seek *seek)
{
	struct row *row = &seek->row;

	screen_read_row(seek->screen, seek->screen->cursor, row);
	if (seek->goal == SEEK_SIBLING && row->depth < seek->depth)
		return SEEK_FAILED;
	if (seek->goal == SEEK_TEXT)
		return strcasestr(buffer_text(&row->label), seek->text) ? SEEK_FOUND : SEEK_GOES_ON;
	if (row->is_closing || row->depth > seek->depth)
		return SEEK_GOES_ON;
	return seek->goal == SEEK_SIBLING || row->depth < seek->depth ? SEEK_FOUND : SEEK_GOES_ON;
}

static enum seek_outcome take_step(struct seek *seek)
{
	struct screen *screen = seek->screen;

	if (seek->goal == SEEK_CALLER && !seek->depth)
		return SEEK_FAILED;
	if (seek->is_backward) {
		if (!screen->cursor)
			return screen->has_more_before ? SEEK_NEEDS_ROWS : SEEK_FAILED;
		screen->cursor--;
		screen->cursor_line -= screen->cursor_line > 0;
	} else {
		if (screen->cursor + 1 >= screen->count)
			return screen->has_more_after ? SEEK_NEEDS_ROWS : SEEK_FAILED;
		screen->cursor++;
		screen->cursor_line++;
	}
	return judge_row(seek);
}

enum seek_outcome seek_continue(struct seek *seek)
{
	enum seek_outcome outcome = SEEK_GOES_ON;

	for (int i = 0; i < ROWS_AT_A_TIME && outcome == SEEK_GOES_ON; i++)
		outcome = take_step(seek);
	if (outcome == SEEK_FAILED)
		seek_abandon(seek);
	else if (outcome == SEEK_FOUND)
		seek->goal = SEEK_NOTHING;
	return outcome;
}
