/* A table's columns as a list, in which they are switched on and off. */
#include "utils/show/tui/screen.h"

struct columns_screen {
	struct screen screen;
	struct table *table;
};

static struct table *table_of(const struct screen *screen)
{
	return ((const struct columns_screen *)screen)->table;
}

static void describe(const struct screen *screen UNUSED, struct buffer *title,
		     struct buffer *heading)
{
	buffer_add_text(title, "Columns");
	buffer_add_text(heading, "  Enter shows or hides a column; f goes back");
}

static bool is_unknown(const struct table *table, size_t column)
{
	return table->unknown & FIELD_BIT(column);
}

static void fill_row(const struct screen *screen, size_t index, struct row *row)
{
	const struct table *table = table_of(screen);

	buffer_add_text(&row->figures, "  ");
	buffer_printf(&row->label, "[%c] %s%s", table_shows(table, index) ? 'x' : ' ',
		      table->columns[index].name,
		      is_unknown(table, index) ? " (not in this trace)" : "");
}

static bool act(struct screen *screen, enum action action)
{
	if (action != ACTION_CHOOSE || is_unknown(table_of(screen), screen->cursor))
		return false;
	table_of(screen)->shown ^= FIELD_BIT(screen->cursor);
	return true;
}

static void free_screen(struct screen *screen)
{
	free(screen);
}

void columns_screen_show_table(struct screen *screen, struct table *table)
{
	((struct columns_screen *)screen)->table = table;
	screen->count = table->column_count - 1; /* the name is always shown */
}

struct screen *columns_screen_create(void)
{
	static const struct screen_kind kind = { describe, fill_row, free_screen, .act = act };
	struct columns_screen self = { .screen = { .kind = &kind, .is_loaded = true } };

	return xmemdup(&self, sizeof(self));
}
