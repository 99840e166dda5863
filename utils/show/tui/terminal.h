/* The terminal, as lines of text and keys. Only terminal.c knows ncurses. */
#pragma once

#include <stddef.h>

#include "utils/base/error.h"

/* A key is one of these, or else a byte. */
enum terminal_key {
	PRESSED_NOTHING = -1,
	PRESSED_ENTER = '\n',
	PRESSED_ESCAPE = '\033',
	PRESSED_BACKSPACE = 256,
	PRESSED_UP,
	PRESSED_DOWN,
	PRESSED_LEFT,
	PRESSED_RIGHT,
	PRESSED_PAGE_UP,
	PRESSED_PAGE_DOWN,
	PRESSED_HOME,
	PRESSED_END,
};

enum text_style {
	TEXT_PLAIN,
	TEXT_BAR,
	TEXT_HEADING,
	TEXT_EVENT,
	TEXT_CURSOR,
};

bool terminal_open(bool has_color, struct error *error);
void terminal_close(void);

/* Leaves the terminal to another program, until terminal_show(). */
void terminal_suspend(void);

size_t terminal_height(void);
size_t terminal_width(void);

/* Fills line `y` with any text, made printable, less its first `shift` columns. */
void terminal_put(size_t y, const char *text, size_t shift, enum text_style style);
void terminal_show(void);

/* Does not wait. */
int terminal_key(void);

/* Until a key, a signal, a ring of the eventfd or the timeout. False if the terminal is gone. */
bool terminal_wait(int bell, int milliseconds);
