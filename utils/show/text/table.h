/* Rows of named figures, sorted and printed as text, JSON Lines or CSV. */
#pragma once

#include "utils/show/text/fields.h"
#include "utils/show/text/view.h"

enum column_unit {
	UNIT_TIME,
	UNIT_COUNT,
	UNIT_BYTES,
	UNIT_ID,      /* a narrow column that sorts upwards */
	UNIT_PERCENT, /* in hundredths */
	UNIT_NAME,    /* the row's name: a sort key, and always the last column */
};

struct column {
	const char *name;    /* for -f and -s */
	const char *heading; /* in text */
	const char *key;     /* in JSON and CSV */
	enum column_unit unit;
};

struct table_row {
	const char *name;
	const struct function_info *function; /* for its source line, or NULL */
	const uint64_t *values;		      /* by column */
	field_set uncertain;
};

enum {
	MAX_SORT_KEYS = 8
};

struct table {
	const struct column *columns; /* the last has UNIT_NAME */
	size_t column_count;
	field_set shown;
	field_set unknown; /* what the trace cannot tell: blank, null or empty */
	size_t sort_keys[MAX_SORT_KEYS], sort_key_count;
	struct table_row *rows;
	size_t row_count;
	uint64_t *values;
};

enum table_format {
	TABLE_TEXT,
	TABLE_JSON,
	TABLE_CSV,
};

static inline struct field_table table_fields(const struct table *table)
{
	return (struct field_table){ table->columns, sizeof(*table->columns), table->column_count };
}

static inline bool table_shows(const struct table *table, size_t column)
{
	return (table->shown & FIELD_BIT(column)) && table->columns[column].unit != UNIT_NAME;
}

field_set table_columns_in(const struct table *table, enum column_unit unit);

/* Reads the value of -s. */
bool table_set_sort_keys(struct table *table, const char *keys, struct error *error);

/* Makes room for at most `count` rows; adding one returns its values, to be filled in. */
void table_reserve(struct table *table, size_t count);
uint64_t *table_add_row(struct table *table, const char *name,
			const struct function_info *function);

void table_sort(struct table *table);

void table_print(const struct table *table, enum table_format format, struct view *view);

/* Pieces of the text form. */
void table_print_value(struct output *out, enum column_unit unit, uint64_t value);
void table_print_name(const struct table_row *row, const struct view *view);

void table_free(struct table *table);
