/* Parses one comparison of a --where condition, and holds a call's value against it. */
#include "utils/trace/values/comparison.h"

#include <math.h>

#include "utils/base/escape.h"
#include "utils/base/text.h"
#include "utils/base/units.h"
#include "utils/trace/values/format.h"
#include "utils/trace/values/go_library.h"

static const struct {
	const char *token;
	unsigned accepted;
} operators[] = {
	{ "==", ORDER_EQUAL },
	{ "!=", ORDER_LESS | ORDER_GREATER | ORDER_DIFFERENT },
	{ "<=", ORDER_LESS | ORDER_EQUAL },
	{ ">=", ORDER_GREATER | ORDER_EQUAL },
	{ "<", ORDER_LESS },
	{ ">", ORDER_GREATER },
	{ "~", ORDER_CONTAINS },
};

enum literal_kind {
	LITERAL_NIL,
	LITERAL_NUMBER,
	LITERAL_TEXT, /* quoted, or a word such as true or O_RDONLY */
};

struct comparison {
	char *path;
	unsigned accepted;
	enum literal_kind kind;
	struct buffer text;
	long double number; /* holds every 64-bit integer exactly */
};

bool skip_token(const char **text, const char *token)
{
	*text += strspn(*text, " \t\n");
	if (!starts_with(*text, token))
		return false;
	*text += strlen(token);
	return true;
}

/* `text` follows a backslash. Returns the length of the escape, or 0 if it is none of Go's. */
static size_t add_escape(struct buffer *bytes, const char *text)
{
	static const char letters[] = "abfnrtv\\\"'", controls[] = "\a\b\f\n\r\t\v\\\"'";
	const char *letter = *text ? strchr(letters, *text) : NULL;

	if (letter) {
		buffer_add_byte(bytes, controls[letter - letters]);
		return 1;
	}
	if (strspn(text, "01234567") < 3 || *text > '3')
		return buffer_add_hex_escape(bytes, text);
	buffer_add_byte(bytes, strtoul((char[]){ text[0], text[1], text[2], 0 }, NULL, 8));
	return 3;
}

static bool parse_quoted(const char **text, struct buffer *bytes)
{
	for (char quote = *(*text)++; **text != quote; ++*text) {
		size_t escape = **text == '\\' ? add_escape(bytes, *text + 1) : 0;

		if (escape)
			*text += escape;
		else if (**text && **text != '\\')
			buffer_add_byte(bytes, **text);
		else
			return false;
	}
	++*text;
	return true;
}

static bool parse_number(const char *word, long double *number)
{
	bool is_negative = *word == '-';
	uint64_t nanoseconds;
	char *end;

	*number = strtold(word, &end);
	if (!*end && word[0] == '0' && !word[strspn(word, "01234567")])
		*number = strtoull(word, NULL, 8);
	if (!*end)
		return true;
	if (!parse_time(word + is_negative, &nanoseconds))
		return false;
	*number = is_negative ? -(long double)nanoseconds : nanoseconds;
	return true;
}

static bool parse_literal(const char **text, struct comparison *comparison)
{
	comparison->kind = LITERAL_TEXT;
	if (**text == '"' || **text == '\'')
		return parse_quoted(text, &comparison->text) && buffer_text(&comparison->text);
	buffer_add(&comparison->text, *text, strcspn(*text, " \t\n()&|=!<>~\"'"));

	const char *word = buffer_text(&comparison->text);

	if (strcmp(word, "nil") == 0 || strcmp(word, "NULL") == 0)
		comparison->kind = LITERAL_NIL;
	else if (*word && strchr("0123456789+-.", *word))
		comparison->kind = LITERAL_NUMBER;
	if (!*word ||
	    (comparison->kind == LITERAL_NUMBER && !parse_number(word, &comparison->number)))
		return false;
	*text += comparison->text.size;
	return true;
}

static bool parse_parts(struct comparison *comparison, const char **text, const char **expected)
{
	skip_token(text, "");
	*expected = "a name";
	if (!value_path_length(*text))
		return false;
	comparison->path = xstrndup(*text, value_path_length(*text));
	*text += strlen(comparison->path);
	for (size_t i = 0; i < COUNT_OF(operators) && !comparison->accepted; i++)
		if (skip_token(text, operators[i].token))
			comparison->accepted = operators[i].accepted;
	*expected = "one of == != < <= > >= ~";
	if (!comparison->accepted)
		return false;
	skip_token(text, "");
	*expected = "a number, a time, a quoted string, nil or a constant";
	return parse_literal(text, comparison);
}

struct comparison *comparison_parse(const char **text, const char **expected)
{
	struct comparison *comparison = xcalloc(1, sizeof(*comparison));

	buffer_text(&comparison->text);
	if (parse_parts(comparison, text, expected))
		return comparison;
	comparison_free(comparison);
	return NULL;
}

void comparison_free(struct comparison *comparison)
{
	if (!comparison)
		return;
	free(comparison->path);
	buffer_free(&comparison->text);
	free(comparison);
}

const char *comparison_path(const struct comparison *comparison)
{
	return comparison->path;
}

static enum value_order order_numbers(const struct comparison *comparison, struct value value)
{
	long double number, literal = in_shown_precision(comparison->number);

	if (!value_dereference(&value))
		return ORDER_UNKNOWN;
	if (value.type->kind == VALUE_FLOAT) {
		number = value_float(value);
		if (value.type->size <= sizeof(double))
			literal = value.type->size == sizeof(float) ? (float)literal
								    : (double)literal;
	} else if (value_kind_is_integer(value.type->kind) || value.type->kind == VALUE_ADDRESS) {
		number = (long double)value_integer(value);
	} else {
		return ORDER_DIFFERENT;
	}
	if (isunordered(number, literal))
		return ORDER_DIFFERENT;
	if (number < literal)
		return ORDER_LESS;
	return number > literal ? ORDER_GREATER : ORDER_EQUAL;
}

static enum value_order order_bytes(const struct comparison *comparison, struct value_text text)
{
	const struct buffer *literal = &comparison->text;

	if (comparison->accepted == ORDER_CONTAINS) {
		if (memmem(text.bytes.data, text.bytes.size, literal->bytes, literal->size))
			return ORDER_CONTAINS;
		return text.is_cut ? ORDER_UNKNOWN : ORDER_DIFFERENT;
	}

	int order = memcmp(text.bytes.data, literal->bytes, MIN(text.bytes.size, literal->size));

	if (order)
		return order < 0 ? ORDER_LESS : ORDER_GREATER;
	if (text.bytes.size > literal->size || (text.missing && text.bytes.size == literal->size))
		return ORDER_GREATER;
	if (text.is_cut)
		return ORDER_UNKNOWN;
	return text.bytes.size < literal->size ? ORDER_LESS : ORDER_EQUAL;
}

/* A string by its bytes, an error by its message, anything else by its spelling. */
static enum value_order order_texts(const struct comparison *comparison, struct value value)
{
	struct buffer spelling = { 0 };
	struct value_text text = { 0 };
	struct value target = value;
	bool is_whole = value_dereference(&target);

	if (is_whole && value_text(target, &text))
		return order_bytes(comparison, text);
	if (!is_whole && !value_is_nil(value))
		return ORDER_UNKNOWN;
	if (!is_whole || !go_error_message(target, false, &spelling, &text.is_cut)) {
		bool is_character = is_whole && target.type->kind == VALUE_CHARACTER;

		text.is_cut = false;
		if (is_character)
			buffer_add_byte(&spelling, value_integer(target));
		else
			format_value(&spelling, is_whole && comparison->accepted != ORDER_CONTAINS
							? target
							: value);
	}
	text.bytes = (struct bytes){ (uint8_t *)buffer_text(&spelling), spelling.size };

	enum value_order order = order_bytes(comparison, text);

	buffer_free(&spelling);
	return order;
}

static enum truth doubt(const struct comparison *comparison, struct value_decoder *decoder,
			const struct found_value *found)
{
	if (found->gap)
		*value_decoder_doubt(decoder) =
			(struct value_doubt){ found->gap, comparison->path, found->is_result };
	return TRUTH_UNSURE;
}

enum truth comparison_test(const struct comparison *comparison, struct value_decoder *decoder,
			   const struct call_values *call)
{
	struct found_value found;
	enum path_outcome outcome = value_path_find(comparison->path, decoder, call, &found);
	enum value_order order;

	if (outcome != PATH_FOUND)
		return outcome == PATH_UNRELATED ? TRUTH_UNRELATED
						 : doubt(comparison, decoder, &found);
	if (comparison->kind == LITERAL_TEXT || comparison->accepted == ORDER_CONTAINS)
		order = order_texts(comparison, found.value);
	else if (value_is_nil(found.value))
		order = comparison->kind == LITERAL_NIL ? ORDER_EQUAL : ORDER_DIFFERENT;
	else if (comparison->kind == LITERAL_NUMBER)
		order = order_numbers(comparison, found.value);
	else
		order = found.value.type->kind == VALUE_HEX && !value_integer(found.value)
				? ORDER_EQUAL
				: ORDER_DIFFERENT;
	if (order != ORDER_UNKNOWN)
		return order & comparison->accepted ? TRUTH_TRUE : TRUTH_FALSE;
	if (value_dereference(&found.value))
		found.gap = GAP_TEXT;
	return doubt(comparison, decoder, &found);
}

static void test_number(struct probe_test *test, long double number, bool is_signed, uint64_t size)
{
	long double least = is_signed ? INT64_MIN : 0;
	long double most = is_signed ? (long double)INT64_MAX : (long double)UINT64_MAX;

	if (size > VALUE_WORD || !(number >= least && number <= most))
		return;
	test->literal = is_signed ? (uint64_t)(int64_t)number : (uint64_t)number;
	test->size = (uint16_t)size;
	if (number ==
	    (is_signed ? (long double)(int64_t)test->literal : (long double)test->literal))
		test->comparison = is_signed ? COMPARES_SIGNED : COMPARES_UNSIGNED;
}

static void test_text(struct probe_test *test, const struct comparison *comparison,
		      enum value_kind kind, struct buffer *texts)
{
	const struct buffer *text = &comparison->text;
	bool is_true = strcmp((const char *)text->bytes, "true") == 0;

	if (kind == VALUE_BOOL && comparison->accepted != ORDER_CONTAINS &&
	    (is_true || strcmp((const char *)text->bytes, "false") == 0) &&
	    text->size == strlen((const char *)text->bytes))
		test_number(test, is_true, false, 1);
	if ((kind != VALUE_STRING && kind != VALUE_C_STRING) || text->size > CAPTURE_MAX_PAYLOAD)
		return;
	test->comparison = kind == VALUE_STRING ? COMPARES_STRING : COMPARES_C_STRING;
	test->literal = texts->size;
	test->size = (uint16_t)text->size;
	buffer_add(texts, text->bytes, text->size);
}

struct probe_test comparison_for_probe(const struct comparison *comparison,
				       const struct path_place *place, struct buffer *texts)
{
	struct probe_test test = { .operation = CONDITION_COMPARE,
				   .accepted = (uint8_t)comparison->accepted,
				   .hop_count = place->hop_count };
	enum value_kind kind = place->type && !place->is_result ? place->type->kind : VALUE_UNKNOWN;
	bool is_by_text =
		comparison->kind == LITERAL_TEXT || comparison->accepted == ORDER_CONTAINS;
	bool is_by_number = !is_by_text && comparison->kind == LITERAL_NUMBER;

	memcpy(test.offsets, place->offsets, sizeof(test.offsets));
	if (place->is_length) {
		if (!is_by_number || (kind != VALUE_STRING && kind != VALUE_SLICE))
			return test;
		test.offsets[test.hop_count] += VALUE_WORD;
		test_number(&test, comparison->number, false, VALUE_WORD);
	} else if (is_by_text) {
		test_text(&test, comparison, kind, texts);
	} else if (is_by_number && kind >= VALUE_SIGNED && kind <= VALUE_OCTAL) {
		test_number(&test, comparison->number, kind == VALUE_SIGNED, place->type->size);
	} else if (!is_by_number && (value_kind_is_pointer(kind) || kind == VALUE_INTERFACE)) {
		test.comparison = COMPARES_NIL;
	}
	return test;
}
