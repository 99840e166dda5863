/* Draws the browser: a title, a heading, the rows, and a line of status. */
#include <inttypes.h>

#include "utils/show/tui/browser.h"
#include "utils/show/tui/terminal.h"

#define LINES_ABOVE_ROWS 2
#define LINES_AROUND_ROWS 3
#define INDENT 2

size_t rows_that_fit(void)
{
	return MAX(terminal_height(), LINES_AROUND_ROWS + 1) - LINES_AROUND_ROWS;
}

static void draw_head(const struct browser *browser, struct buffer *title)
{
	const struct screen *screen = shown_screen(browser);
	struct buffer heading = { 0 };

	buffer_printf(title, " %s: ", program_name(browser->view->trace));
	if (screen->is_loaded)
		screen->kind->describe(screen, title, &heading);
	else
		buffer_printf(title, "reading the trace, %u%%", browser->percent_loaded);
	if (browser->warnings)
		buffer_printf(title, "  [%zu warning%s: I]", browser->warnings,
			      plural(browser->warnings));
	terminal_put(0, buffer_text(title), 0, TEXT_BAR);
	terminal_put(1, buffer_text(&heading), screen->is_loaded ? screen->shift : 0, TEXT_HEADING);
	buffer_free(&heading);
}

/* Deep rows would be out of sight, so all lose as many levels as keeps the cursor's in it. */
static uint32_t hidden_levels(uint32_t cursor_depth)
{
	uint32_t step = (uint32_t)MAX(terminal_width() / 8 / INDENT, 1);

	return cursor_depth < 3 * step ? 0 : (cursor_depth / step - 2) * step;
}

static void draw_row(const struct screen *screen, struct row *row, uint32_t hidden, size_t y,
		     bool has_cursor)
{
	size_t indent = (size_t)(row->depth - MIN(row->depth, hidden)) * INDENT;
	enum text_style style = row->is_event ? TEXT_EVENT : TEXT_PLAIN;

	if (hidden)
		buffer_printf(&row->figures, "[%4" PRIu32 "] ", row->depth);
	buffer_printf(&row->figures, "%*s%s", (int)MIN(indent, screen->shift + terminal_width()),
		      "", buffer_text(&row->label));
	if (has_cursor)
		row->figures.bytes[0] = '>';
	terminal_put(y, buffer_text(&row->figures), screen->shift,
		     has_cursor ? TEXT_CURSOR : style);
}

static void draw_rows(struct browser *browser)
{
	struct screen *screen = shown_screen(browser);
	size_t fitting = rows_that_fit(), y = 0;

	if (screen_has_cursor(screen)) {
		screen->cursor_line = MIN(screen->cursor_line, fitting - 1);
		if (!screen->has_more_before)
			screen->cursor_line = MIN(screen->cursor_line, screen->cursor);
		screen_read_row(screen, screen->cursor, &browser->row);

		uint32_t hidden = hidden_levels(browser->row.depth);

		for (size_t index = screen->cursor - MIN(screen->cursor, screen->cursor_line);
		     index < screen->count && y < fitting; index++) {
			screen_read_row(screen, index, &browser->row);
			draw_row(screen, &browser->row, hidden, LINES_ABOVE_ROWS + y++,
				 index == screen->cursor);
		}
	}
	for (; y < fitting; y++)
		terminal_put(LINES_ABOVE_ROWS + y, "", 0, TEXT_PLAIN);
}

static bool add_source_line(struct browser *browser, struct buffer *status)
{
	struct screen *screen = shown_screen(browser);
	struct row *row = &browser->row;

	screen_read_row(screen, screen->cursor, row);
	if (!row->line)
		return false;
	buffer_printf(status, "%s:%" PRIu32 "  ", file_base_name(row->file), row->line);
	source_add_line(&browser->source, row->file, row->line, status);
	return true;
}

static void draw_status(struct browser *browser, bool is_busy, struct buffer *status)
{
	const struct screen *screen = shown_screen(browser);

	buffer_add_byte(status, ' ');
	if (browser->is_typing)
		buffer_printf(status, "search: %s_", buffer_text(&browser->search));
	else if (browser->message)
		buffer_add_text(status, browser->message);
	else if (browser->seek.goal)
		buffer_add_text(status, "searching; any key stops it");
	else if (screen->is_loaded && !screen->count)
		buffer_add_text(status, is_busy ? "reading..." : "nothing to show here");
	else if (!screen_has_cursor(screen) || !add_source_line(browser, status))
		buffer_add_text(status,
				"G graph  R report  T goroutines  L replay  h help  q quit");
	terminal_put(terminal_height() - 1, buffer_text(status), 0, TEXT_BAR);
}

void browser_draw(struct browser *browser, bool is_busy)
{
	struct buffer text = { 0 };

	draw_head(browser, &text);
	draw_rows(browser);
	text.size = 0;
	draw_status(browser, is_busy, &text);
	terminal_show();
	buffer_free(&text);
}
