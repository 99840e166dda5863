/* Rows of named figures, sorted and printed as text, JSON Lines or CSV. */
#include "utils/show/text/table.h"

#include <inttypes.h>

enum {
	ID_WIDTH = 6,
	NAME_RULE_WIDTH = 20
};

field_set table_columns_in(const struct table *table, enum column_unit unit)
{
	field_set columns = 0;

	for (size_t i = 0; i < table->column_count; i++)
		if (table->columns[i].unit == unit)
			columns |= FIELD_BIT(i);
	return columns;
}

bool table_set_sort_keys(struct table *table, const char *keys, struct error *error)
{
	table->sort_key_count = 0;
	do {
		if (table->sort_key_count == MAX_SORT_KEYS)
			return fail(error, "-s takes at most %d keys", MAX_SORT_KEYS);
		if (!field_read(table_fields(table), &keys,
				&table->sort_keys[table->sort_key_count++], error))
			return false;
	} while (*keys);
	return true;
}

void table_reserve(struct table *table, size_t count)
{
	table->rows = xcalloc(count + 1, sizeof(*table->rows));
	table->values = xcalloc(count + 1, table->column_count * sizeof(*table->values));
}

uint64_t *table_add_row(struct table *table, const char *name, const struct function_info *function)
{
	uint64_t *values = table->values + table->row_count * table->column_count;

	table->rows[table->row_count++] = (struct table_row){ name, function, values, 0 };
	return values;
}

static int compare_rows(const void *left, const void *right, void *context)
{
	const struct table *table = context;
	const struct table_row *a = left, *b = right;

	for (size_t i = 0; i < table->sort_key_count; i++) {
		size_t key = table->sort_keys[i];
		enum column_unit unit = table->columns[key].unit;
		int order = unit == UNIT_NAME ? strcmp(a->name, b->name)
					      : COMPARE(b->values[key], a->values[key]);

		if (order)
			return unit == UNIT_ID ? -order : order;
	}
	return strcmp(a->name, b->name);
}

void table_sort(struct table *table)
{
	qsort_r(table->rows, table->row_count, sizeof(*table->rows), compare_rows, table);
}

/* ---- Text ---- */

static size_t unit_width(enum column_unit unit)
{
	return unit == UNIT_ID ? ID_WIDTH : DURATION_WIDTH;
}

void table_print_value(struct output *out, enum column_unit unit, uint64_t value)
{
	if (unit == UNIT_TIME)
		output_duration(out, value);
	else if (unit == UNIT_BYTES)
		output_printf(out, "%*s", DURATION_WIDTH, brief_size(value).text);
	else if (unit == UNIT_PERCENT)
		output_printf(out, "%9.2f%%", (double)value / 100);
	else
		out->next = put_right_aligned(output_room(out, MAX_NUMBER_SIZE), value,
					      unit_width(unit));
}

void table_print_name(const struct table_row *row, const struct view *view)
{
	output_printable(view->out, row->name);
	if (view->srcline && row->function && row->function->line)
		output_printf(view->out, " [%s:%" PRIu32 "]", file_base_name(row->function->file),
			      row->function->line);
	output_char(view->out, '\n');
}

static void print_text_heading(const struct table *table, struct view *view)
{
	struct output *out = view->out;

	for (size_t i = 0; i < table->column_count; i++)
		if (table_shows(table, i))
			output_printf(out, "  %*s", (int)unit_width(table->columns[i].unit),
				      table->columns[i].heading);
	output_printf(out, "  %s%s\n", table->columns[table->column_count - 1].heading,
		      view->srcline ? " [Source]" : "");
	for (size_t i = 0; i < table->column_count; i++)
		if (table_shows(table, i)) {
			output_text(out, "  ");
			output_repeat(out, '=', unit_width(table->columns[i].unit));
		}
	output_text(out, "  ");
	output_repeat(out, '=', NAME_RULE_WIDTH);
	output_char(out, '\n');
}

static void print_text_row(const struct table *table, const struct table_row *row,
			   struct view *view)
{
	for (size_t i = 0; i < table->column_count; i++) {
		if (!table_shows(table, i))
			continue;
		if (row->uncertain & ~table->unknown & FIELD_BIT(i)) {
			view_print_time(view, row->values[i], true);
			continue;
		}
		output_text(view->out, "  ");
		if (table->unknown & FIELD_BIT(i))
			output_printf(view->out, "%*s", DURATION_WIDTH, "-");
		else
			table_print_value(view->out, table->columns[i].unit, row->values[i]);
	}
	output_text(view->out, "  ");
	table_print_name(row, view);
}

/* ---- JSON Lines and CSV, with times in nanoseconds ---- */

static void print_plain_value(const struct table *table, const struct table_row *row, size_t column,
			      const char *unknown, struct output *out)
{
	if (table->unknown & FIELD_BIT(column))
		output_text(out, unknown);
	else if (table->columns[column].unit == UNIT_PERCENT)
		output_printf(out, "%.2f", (double)row->values[column] / 100);
	else
		output_number(out, row->values[column]);
}

static void print_json_row(const struct table *table, const struct table_row *row,
			   struct view *view)
{
	struct output *out = view->out;

	output_text(out, "{\"name\":");
	output_json(out, row->name);
	for (size_t i = 0; i < table->column_count; i++)
		if (table_shows(table, i)) {
			output_printf(out, ",\"%s\":", table->columns[i].key);
			print_plain_value(table, row, i, "null", out);
		}
	if (view->srcline && row->function) {
		output_text(out, ",\"file\":");
		output_json(out, row->function->file);
		output_printf(out, ",\"line\":%" PRIu32, row->function->line);
	}
	output_text(out, "}\n");
}

static void print_csv_heading(const struct table *table, struct view *view)
{
	output_text(view->out, "name");
	for (size_t i = 0; i < table->column_count; i++)
		if (table_shows(table, i))
			output_printf(view->out, ",%s", table->columns[i].key);
	output_text(view->out, view->srcline ? ",file,line\n" : "\n");
}

static void print_csv_row(const struct table *table, const struct table_row *row, struct view *view)
{
	struct output *out = view->out;

	output_csv(out, row->name);
	for (size_t i = 0; i < table->column_count; i++)
		if (table_shows(table, i)) {
			output_char(out, ',');
			print_plain_value(table, row, i, "", out);
		}
	if (view->srcline) {
		output_char(out, ',');
		output_csv(out, row->function ? row->function->file : "");
		output_printf(out, ",%" PRIu32, row->function ? row->function->line : 0);
	}
	output_char(out, '\n');
}

static const struct {
	void (*heading)(const struct table *table, struct view *view);
	void (*row)(const struct table *table, const struct table_row *row, struct view *view);
} formats[] = {
	[TABLE_TEXT] = { print_text_heading, print_text_row },
	[TABLE_JSON] = { NULL, print_json_row },
	[TABLE_CSV] = { print_csv_heading, print_csv_row },
};

void table_print(const struct table *table, enum table_format format, struct view *view)
{
	if (formats[format].heading)
		formats[format].heading(table, view);
	for (size_t i = 0; i < table->row_count && !view->out->is_closed; i++)
		formats[format].row(table, &table->rows[i], view);
}

void table_free(struct table *table)
{
	free(table->rows);
	free(table->values);
}
