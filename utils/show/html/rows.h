/*
 * Writes tables of numbers as JSON, which page/trace.js turns into objects. A text is written once,
 * and known by its number.
 */
#pragma once

#include "utils/base/buffer.h"
#include "utils/base/text_set.h"

/* In a field that is an index of some table. */
#define NO_ROW (-1)

struct rows {
	struct buffer *json;
	struct text_set texts;
	struct buffer scratch;
};

void rows_begin(struct rows *rows, struct buffer *json);
void rows_end(struct rows *rows);

/* `fields` are names with spaces between them. One that ends in $ holds the number of a text. */
void rows_open_table(struct rows *rows, const char *name, const char *fields);
void rows_close_table(struct rows *rows);

void rows_add(struct rows *rows, const int64_t *numbers, size_t count);

#define ADD_ROW(rows, ...)                                                                         \
	rows_add(rows, (const int64_t[]){ __VA_ARGS__ },                                           \
		 sizeof((const int64_t[]){ __VA_ARGS__ }) / sizeof(int64_t))

/* NULL counts as "". */
uint32_t rows_text(struct rows *rows, const char *text);

/* Of what was put in rows->scratch, which is then empty again. */
uint32_t rows_scratch(struct rows *rows);
