/* Writes tables of numbers as JSON. */
#include "utils/show/html/rows.h"

#include "utils/base/escape.h"
#include "utils/show/text/numbers.h"

#define MAX_TEXT_SIZE 2000

uint32_t rows_text(struct rows *rows, const char *text)
{
	return text_set_add(&rows->texts, text ? text : "") - 1;
}

uint32_t rows_scratch(struct rows *rows)
{
	uint32_t number = rows_text(rows, buffer_text(&rows->scratch));

	rows->scratch.size = 0;
	return number;
}

void rows_begin(struct rows *rows, struct buffer *json)
{
	*rows = (struct rows){ .json = json };
	rows_text(rows, "");
	buffer_add_byte(json, '{');
}

void rows_open_table(struct rows *rows, const char *name, const char *fields)
{
	buffer_printf(rows->json, "\"%s\":{\"fields\":\"%s\",\"values\":[", name, fields);
}

/* Every item is followed by a comma, and the end of a list takes the last one back. */
static void close_list(struct rows *rows)
{
	rows->json->size -= rows->json->bytes[rows->json->size - 1] == ',';
	buffer_add_text(rows->json, "]}");
}

void rows_close_table(struct rows *rows)
{
	close_list(rows);
	buffer_add_byte(rows->json, ',');
}

void rows_add(struct rows *rows, const int64_t *numbers, size_t count)
{
	for (size_t i = 0; i < count; i++) {
		char digits[MAX_NUMBER_SIZE + 2];
		uint64_t size = numbers[i] < 0 ? -(uint64_t)numbers[i] : (uint64_t)numbers[i];
		char *end = put_text(put_number(put_text(digits, numbers[i] < 0 ? "-" : ""), size),
				     ",");

		buffer_add(rows->json, digits, (size_t)(end - digits));
	}
}

/* Spelled as a terminal would show it, and without a "<" that could end the <script>. */
static void write_text(struct rows *rows, const char *text)
{
	struct buffer *printable = &rows->scratch;
	struct buffer quoted = { 0 };

	buffer_add_printable(printable, text);
	if (printable->size > MAX_TEXT_SIZE) {
		printable->size = MAX_TEXT_SIZE;
		while ((printable->bytes[printable->size] & 0xc0) == 0x80)
			printable->size--;
		buffer_add_text(printable, "...");
	}
	buffer_add_json(&quoted, buffer_text(printable));
	for (size_t i = 0; i < quoted.size; i++)
		if (quoted.bytes[i] == '<')
			buffer_add_text(rows->json, "\\u003c");
		else
			buffer_add_byte(rows->json, quoted.bytes[i]);
	buffer_add_byte(rows->json, ',');
	printable->size = 0;
	buffer_free(&quoted);
}

void rows_end(struct rows *rows)
{
	buffer_add_text(rows->json, "\"texts\":[");
	vector_for_each(text, &rows->texts.texts)
		write_text(rows, *text);
	close_list(rows);
	buffer_free(&rows->scratch);
	text_set_free(&rows->texts);
}
