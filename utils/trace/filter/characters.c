/* Regular expressions and globs that count UTF-8 characters, whatever the user's locale is. */
#include "utils/trace/filter/characters.h"

#include <locale.h>
#include <regex.h>
#include <stdio.h>

#include "utils/base/escape.h"

#define LONGEST_SPELLED_OUT (1 << 18)

struct character_expression {
	locale_t locale;
	regex_t regex;
};

bool is_ascii(const char *text)
{
	while (*text && (uint8_t)*text < 0x80)
		text++;
	return !*text;
}

static size_t decode(const char *text, uint32_t *code)
{
	return utf8_decode((const uint8_t *)text, strnlen(text, 4), code);
}

bool is_utf8(const char *text)
{
	uint32_t code;

	for (size_t length; (length = decode(text, &code));)
		text += length;
	return !*text;
}

/* The ] that ends the set whose members start at `members`, or NULL. */
static const char *end_of_set(const char *members)
{
	for (const char *at = members + (*members == ']'); *at; at++) {
		const char *class_end = strncmp(at, "[:", 2) ? NULL : strstr(at, ":]");

		if (*at == ']')
			return at;
		at = class_end ? class_end + 1 : at;
	}
	return NULL;
}

/* C.UTF-8 has no ranges beyond ASCII, so those are listed in full. */
static void add_range(struct buffer *regex, uint32_t low, uint32_t high)
{
	char escape[16];

	if (low < 0x80)
		buffer_printf(regex, "%c-\x7f", (char)low);
	for (uint32_t code = MAX(low, 0x80); code <= high && regex->size <= LONGEST_SPELLED_OUT;
	     code++) {
		snprintf(escape, sizeof(escape), "U%08x", code);
		if (code < 0xd800 || code >= 0xe000)
			buffer_add_hex_escape(regex, escape);
	}
}

/* Returns the length of the set that starts `text`, or 0 if it does not close. */
static size_t add_set(struct buffer *regex, const char *text, enum pattern_syntax syntax)
{
	bool is_negated = text[1] == '^' || (syntax == PATTERN_GLOB && text[1] == '!');
	const char *at = text + 1 + is_negated, *end = end_of_set(at);

	if (!end)
		return 0;
	buffer_add_text(regex, is_negated ? "[^" : "[");
	while (at < end) {
		uint32_t low, high = 0;
		size_t length = decode(at, &low);
		size_t last = at[length] == '-' ? decode(at + length + 1, &high) : 0;

		if (high >= 0x80 && low <= high) {
			add_range(regex, low, high);
			length += 1 + last;
		} else {
			buffer_add(regex, at, length);
		}
		at += length;
	}
	buffer_add_byte(regex, ']');
	return end + 1 - text;
}

static size_t add_glob_byte(struct buffer *regex, const char *text)
{
	bool is_escaped = text[0] == '\\' && text[1];

	if (*text == '*' || *text == '?')
		buffer_add_text(regex, *text == '*' ? ".*" : ".");
	else
		buffer_printf(regex, "%s%c", strchr(".?*+^$|()[{\\", text[is_escaped]) ? "\\" : "",
			      text[is_escaped]);
	return 1 + is_escaped;
}

/* A glob is translated, since fnmatch() tries bytes as well where characters do not match. */
static void translate(struct buffer *regex, const char *text, enum pattern_syntax syntax)
{
	buffer_add_text(regex, syntax == PATTERN_GLOB ? "^" : "");
	for (size_t length; *text; text += length) {
		if (*text == '[' && (length = add_set(regex, text, syntax)))
			continue;
		if (syntax == PATTERN_GLOB) {
			length = add_glob_byte(regex, text);
		} else {
			length = text[0] == '\\' && text[1] ? 2 : 1;
			buffer_add(regex, text, length);
		}
	}
	buffer_add_text(regex, syntax == PATTERN_GLOB ? "$" : "");
}

struct character_expression *character_expression_create(const char *text,
							 enum pattern_syntax syntax)
{
	locale_t locale = is_utf8(text) ? newlocale(LC_CTYPE_MASK, "C.UTF-8", NULL) : NULL;

	if (!locale)
		return NULL;

	struct character_expression *expression = xcalloc(1, sizeof(*expression));
	locale_t before = uselocale(locale);
	struct buffer regex = { 0 };

	expression->locale = locale;
	translate(&regex, text, syntax);

	bool is_valid = regex.size <= LONGEST_SPELLED_OUT &&
			!regcomp(&expression->regex, buffer_text(&regex), REG_EXTENDED | REG_NOSUB);

	uselocale(before);
	buffer_free(&regex);
	if (is_valid)
		return expression;
	freelocale(locale);
	free(expression);
	return NULL;
}

void character_expression_free(struct character_expression *expression)
{
	if (!expression)
		return;
	regfree(&expression->regex);
	freelocale(expression->locale);
	free(expression);
}

bool character_expression_matches(const struct character_expression *expression, const char *name)
{
	locale_t before = uselocale(expression->locale);
	bool matches = regexec(&expression->regex, name, 0, NULL, 0) == 0;

	uselocale(before);
	return matches;
}
