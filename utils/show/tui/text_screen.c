/* A screen of plain lines. */
#include <stdarg.h>
#include <stdio.h>

#include "utils/show/tui/screen.h"

struct text_screen {
	struct screen screen;
	const char *title;
	VECTOR(char *) lines;
};

static void describe(const struct screen *screen, struct buffer *title,
		     struct buffer *heading UNUSED)
{
	buffer_add_text(title, ((const struct text_screen *)screen)->title);
}

static void fill_row(const struct screen *screen, size_t index, struct row *row)
{
	buffer_add_text(&row->figures, " ");
	buffer_add_text(&row->label, ((const struct text_screen *)screen)->lines.items[index]);
}

static void free_screen(struct screen *screen)
{
	struct text_screen *self = (struct text_screen *)screen;

	vector_for_each(line, &self->lines)
		free(*line);
	vector_free(&self->lines);
	free(self);
}

struct screen *text_screen_create(const char *title)
{
	static const struct screen_kind kind = { describe, fill_row, .free = free_screen };
	struct text_screen self = { { .kind = &kind, .is_loaded = true }, .title = title };

	return xmemdup(&self, sizeof(self));
}

void text_screen_add(struct screen *screen, const char *format, ...)
{
	struct text_screen *self = (struct text_screen *)screen;
	char *line;
	va_list arguments;

	va_start(arguments, format);
	if (vasprintf(&line, format, arguments) >= 0)
		vector_push(&self->lines, line);
	va_end(arguments);
	screen->count = self->lines.count;
}
