/* The terminal, as lines of text and keys. */
#include "utils/show/tui/terminal.h"

#define NCURSES_WIDECHAR 1
#include <curses.h>
#include <locale.h>
#include <poll.h>
#include <sys/eventfd.h>
#include <unistd.h>
#include <wchar.h>

#include "utils/base/escape.h"

#define ESCAPE_DELAY_MS 25
#define DELETE '\177'

enum {
	EVENT_COLORS = 1,
	BAR_COLORS
};

static SCREEN *session;
static attr_t attributes[TEXT_CURSOR + 1];

static void choose_attributes(bool has_color)
{
	attributes[TEXT_BAR] = A_REVERSE | A_BOLD;
	attributes[TEXT_HEADING] = A_BOLD;
	attributes[TEXT_CURSOR] = A_REVERSE;
	if (!has_color || !has_colors() || start_color() == ERR || use_default_colors() == ERR)
		return;
	init_pair(EVENT_COLORS, COLOR_CYAN, -1);
	init_pair(BAR_COLORS, COLOR_WHITE, COLOR_BLUE);
	attributes[TEXT_EVENT] = COLOR_PAIR(EVENT_COLORS);
	attributes[TEXT_BAR] = COLOR_PAIR(BAR_COLORS) | A_BOLD;
}

bool terminal_open(bool has_color, struct error *error)
{
	const char *type = getenv("TERM");

	if (!isatty(STDIN_FILENO) || !isatty(STDOUT_FILENO))
		return fail(error, "tui needs a terminal; in a pipe, use graph, report or replay");
	setlocale(LC_CTYPE, "");
	session = newterm(NULL, stdout, stdin);
	if (session && !tigetstr("cup"))
		terminal_close();
	if (!session)
		return fail(error, "cannot draw on a terminal of type '%s'; set TERM, say to xterm",
			    type ? type : "");
	cbreak();
	noecho();
	keypad(stdscr, true);
	nodelay(stdscr, true);
	set_escdelay(ESCAPE_DELAY_MS);
	curs_set(0);
	choose_attributes(has_color);
	return true;
}

void terminal_close(void)
{
	endwin();
	delscreen(session);
	session = NULL;
}

void terminal_suspend(void)
{
	endwin();
}

size_t terminal_height(void)
{
	return (size_t)LINES;
}

size_t terminal_width(void)
{
	return (size_t)COLS;
}

struct pen {
	size_t column, first, end; /* within the whole text */
};

static void put_character(struct pen *pen, wchar_t character, size_t width)
{
	if (pen->column + width <= pen->end && pen->column >= pen->first + !width)
		addnwstr(&character, 1);
	else if (pen->column < pen->first && pen->column + width > pen->first)
		addch(' ');
	pen->column += width;
}

/* One that the locale cannot show is spelled by its number. */
static void put_code_point(struct pen *pen, uint32_t code)
{
	int width = wcwidth((wchar_t)code);
	char spelled[sizeof("\\U00000000")];

	if (width >= 0) {
		put_character(pen, (wchar_t)code, (size_t)width);
		return;
	}
	snprintf(spelled, sizeof(spelled), code > UINT16_MAX ? "\\U%08x" : "\\u%04x", code);
	for (const char *letter = spelled; *letter; letter++)
		put_character(pen, *letter, 1);
}

void terminal_put(size_t y, const char *text, size_t shift, enum text_style style)
{
	struct pen pen = { 0, shift, shift + terminal_width() };
	struct buffer printable = { 0 };

	if (move((int)y, 0) == ERR)
		return;
	attrset(attributes[style]);
	hline(' ' | attributes[style], COLS);
	buffer_add_printable(&printable, text);
	for (size_t at = 0; at < printable.size && pen.column < pen.end;) {
		uint32_t code = '?';
		size_t size = utf8_decode(printable.bytes + at, printable.size - at, &code);

		put_code_point(&pen, code);
		at += MAX(size, 1);
	}
	buffer_free(&printable);
}

void terminal_show(void)
{
	refresh();
}

int terminal_key(void)
{
	static const int keys[][2] = {
		{ KEY_UP, PRESSED_UP },		{ KEY_DOWN, PRESSED_DOWN },
		{ KEY_LEFT, PRESSED_LEFT },	{ KEY_RIGHT, PRESSED_RIGHT },
		{ KEY_PPAGE, PRESSED_PAGE_UP }, { KEY_NPAGE, PRESSED_PAGE_DOWN },
		{ KEY_HOME, PRESSED_HOME },	{ KEY_END, PRESSED_END },
		{ KEY_ENTER, PRESSED_ENTER },	{ KEY_BACKSPACE, PRESSED_BACKSPACE },
		{ DELETE, PRESSED_BACKSPACE },	{ '\b', PRESSED_BACKSPACE },
	};

	for (int key; (key = getch()) != ERR;) {
		for (size_t i = 0; i < COUNT_OF(keys); i++)
			if (key == keys[i][0])
				return keys[i][1];
		if (key <= UINT8_MAX)
			return key;
	}
	return PRESSED_NOTHING;
}

bool terminal_wait(int bell, int milliseconds)
{
	struct pollfd sources[] = { { STDIN_FILENO, POLLIN, 0 }, { bell, POLLIN, 0 } };
	eventfd_t rings;

	poll(sources, COUNT_OF(sources), milliseconds);
	eventfd_read(bell, &rings);
	return !(sources[0].revents & (POLLHUP | POLLERR | POLLNVAL));
}
