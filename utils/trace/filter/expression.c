/* Regular expressions and globs in which the parts of Go names stand for themselves. */
#include "utils/trace/filter/expression.h"

#include <ctype.h>
#include <fnmatch.h>
#include <regex.h>

#include "utils/base/buffer.h"
#include "utils/trace/filter/characters.h"
#include "utils/trace/filter/go_pattern.h"

/* The C library expands repetitions in memory, and its time explodes with nested empty matches. */
#define MAX_EXPANDED_SIZE 8192
#define MAX_EMPTY_MATCHES 12

struct expression {
	enum pattern_syntax syntax;
	char *text;
	/* Every match holds them all, and looking for them first is many times quicker. */
	VECTOR(char *) required;
	regex_t regex;
	bool is_compiled, is_ascii;
	struct character_expression *by_character; /* slower, so only for what is not ASCII */
};

static char *quote_go_parts(const char *text)
{
	struct buffer quoted = { 0 };

	while (*text) {
		size_t literal = go_receiver_length(text) + go_shapes_length(text);

		if (!literal) {
			size_t length = text[0] == '\\' && text[1] ? 2 : 1;

			buffer_add(&quoted, text, length);
			text += length;
		}
		for (; literal; literal--, text++) {
			if (strchr("()[]{}*.?+^$|\\", *text))
				buffer_add_byte(&quoted, '\\');
			buffer_add_byte(&quoted, *text);
		}
	}
	return buffer_text(&quoted);
}

/* The plain runs before the first group or set; none if there are alternatives. */
static void find_required(struct expression *expression)
{
	const char *text = expression->text;

	while (*text && !strchr("([{", *text) && !strchr(text, '|')) {
		size_t length = strcspn(text, ".?*+^$()[]{}\\");
		const char *next = text + length;

		/* A repetition applies to every byte of the last character. */
		if (*next && strchr("?*+{", *next))
			while (length && (text[--length] & 0xc0) == 0x80)
				continue;
		if (length)
			vector_push(&expression->required, xstrndup(text, length));
		if (*next == '\\' && next[1])
			next++;
		else if (!*next || strchr("([{", *next))
			break;
		text = next + 1;
	}
}

static size_t repetition_bound(const char *text)
{
	char *end;
	size_t low = strtoul(text, &end, 10);
	size_t high = *end == ',' ? strtoul(end + 1, NULL, 10) : 0;

	return MIN(MAX(low, high), MAX_EXPANDED_SIZE) + 1;
}

static const char *why_too_costly(const char *text)
{
	size_t size = strlen(text), empty = 0;

	for (const char *at = text; *at && size <= MAX_EXPANDED_SIZE; at++) {
		bool after_group = at > text && strchr(")*+?}", at[-1]);

		if (*at == '\\' && at[1]) {
			if (isdigit((unsigned char)*++at))
				return "back-references are not supported";
			empty += strchr("bB<>`'", *at) ? 3 : 0;
		} else if (*at == '{') {
			size *= repetition_bound(at + 1);
			empty += after_group ? repetition_bound(at + 1) : 0;
		} else if (strchr("*+?", *at) && after_group) {
			size *= *at == '+' ? 2 : 1;
			empty += *at == '?' ? 1 : 3;
		} else if (*at == '^' || *at == '$') {
			empty += at > text && at[1] && !strchr("|[", at[-1]) && at[1] != '|';
		}
	}
	if (size > MAX_EXPANDED_SIZE || empty > MAX_EMPTY_MATCHES)
		return "it is too long or repeats too much";
	return NULL;
}

static bool compile(struct expression *expression, const char *typed, struct error *error)
{
	const char *problem = why_too_costly(expression->text);
	char reason[128];

	if (problem)
		return fail(error, "cannot use the pattern '%.200s': %s; give several simpler ones",
			    typed, problem);

	expression->by_character = character_expression_create(expression->text, PATTERN_REGEX);

	int status = regcomp(&expression->regex, expression->text, REG_EXTENDED | REG_NOSUB);

	if (status && !expression->by_character) {
		regerror(status, &expression->regex, reason, sizeof(reason));
		return fail(error,
			    "'%.200s' is not a regular expression (%s); put \\ before a special "
			    "character, or use --match glob",
			    typed, reason);
	}
	expression->is_compiled = !status;
	find_required(expression);
	return true;
}

struct expression *expression_create(const char *text, enum pattern_syntax syntax,
				     struct error *error)
{
	struct expression *expression = xcalloc(1, sizeof(*expression));

	expression->syntax = syntax;
	expression->text = quote_go_parts(text);
	expression->is_ascii = is_ascii(text);
	if (syntax == PATTERN_GLOB)
		expression->by_character = character_expression_create(expression->text, syntax);
	if (syntax == PATTERN_GLOB || compile(expression, text, error))
		return expression;
	expression_free(expression);
	return NULL;
}

void expression_free(struct expression *expression)
{
	if (!expression)
		return;
	if (expression->is_compiled)
		regfree(&expression->regex);
	character_expression_free(expression->by_character);
	vector_for_each(run, &expression->required)
		free(*run);
	vector_free(&expression->required);
	free(expression->text);
	free(expression);
}

bool expression_matches(const struct expression *expression, const char *name)
{
	/* Backwards, since names differ least in their packages. */
	for (size_t i = expression->required.count; i--;)
		if (!strstr(name, expression->required.items[i]))
			return false;
	if (expression->by_character && !(expression->is_ascii && is_ascii(name)) && is_utf8(name))
		return character_expression_matches(expression->by_character, name);
	if (expression->syntax == PATTERN_GLOB)
		return fnmatch(expression->text, name, 0) == 0;
	return expression->is_compiled && regexec(&expression->regex, name, 0, NULL, 0) == 0;
}
