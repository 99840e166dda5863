/* Reads lists of columns, as -f and -s take them, against a view's table. */
#pragma once

#include <stddef.h>
#include <stdint.h>

#include "utils/base/error.h"

/* An array of up to 64 structs, each of which starts with its name. */
struct field_table {
	const void *rows;
	size_t row_size, count;
};

#define FIELD_TABLE(array) ((struct field_table){ array, sizeof((array)[0]), COUNT_OF(array) })
#define FIELD_BIT(index) (UINT64_C(1) << (index))

/* A bit for each row. Columns are shown in the order of their table. */
typedef uint64_t field_set;

/* "a,b" replaces *fields and "+a,b" adds to it; also "all" and "none". NULL leaves it. */
bool fields_parse(struct field_table table, const char *text, field_set *fields,
		  struct error *error);

/* Reads the name at *text and moves past its comma. False, with the choices, if it is unknown. */
bool field_read(struct field_table table, const char **text, size_t *index, struct error *error);
