/* Tells what kind of pattern a text is, and holds names to it. */
#include "utils/trace/filter/pattern.h"

#include <ctype.h>

#include "utils/base/escape.h"
#include "utils/program/binary.h"
#include "utils/program/names/go_spelling.h"
#include "utils/trace/filter/expression.h"
#include "utils/trace/filter/go_pattern.h"

#define LONGEST_EXPRESSION 4096

enum pattern_kind {
	KIND_ALL,
	KIND_NAME,
	KIND_GO, /* a name, a package or a type */
	KIND_PATH,
	KIND_EXPRESSION, /* which may be a name as well */
};

struct pattern {
	enum pattern_kind kind;
	char *text;
	char *callee; /* the f of "f()", as replay prints a call; or NULL */
	bool may_be_go, may_be_signature, has_escapes;
	struct expression *expression;
};

bool pattern_syntax_parse(const char *text, enum pattern_syntax *syntax, struct error *error)
{
	if (!text || !strcmp(text, "regex"))
		*syntax = PATTERN_REGEX;
	else if (!strcmp(text, "glob"))
		*syntax = PATTERN_GLOB;
	else
		return fail(error, "--match takes regex or glob, not '%s'", text);
	return true;
}

static bool is_cpp_operator(const char *text)
{
	const char *word = strstr(text, "operator");

	if (!word || strcspn(text, ".?*+^$|()[]{}") < (size_t)(word - text))
		return false;
	word += strlen("operator");
	if (!strcmp(word, " new[]") || !strcmp(word, " delete[]"))
		return true;
	return strlen(word) <= 3 && !word[strspn(word, "+-*/%^&|~!=<>,()[]")];
}

/* As an expression, operator||(A) would match everything. */
static bool has_cpp_bars(const char *text)
{
	const char *bar = strchr(text, '|');

	if (!bar || strchr(text, '\\'))
		return false;
	if (strstr(text, "||") && strpbrk(text, "<:"))
		return true;
	if (bar - text < 8 || strncmp(bar - 8, "operator", 8) != 0)
		return false;
	bar += 1 + (bar[1] == '|' || bar[1] == '=');
	return strchr("(<", *bar) && !strchr(bar, '|');
}

static bool is_plain_name(const char *text)
{
	return !strpbrk(text, ".?*+-^$|()[]{}") || is_cpp_operator(text) || has_cpp_bars(text);
}

static bool has_closed_brackets(const char *text)
{
	while (*(text += strcspn(text, "([{"))) {
		size_t length = bracketed_length(text);

		if (!length)
			return false;
		text += length;
	}
	return true;
}

/* For a text that is no valid expression: whether it is a name, or rather a mistake. */
static bool looks_like_a_name(const char *text)
{
	const char *brace = strchr(text, '{'), *backslash = strchr(text, '\\');

	if (strchr("*+?^", *text) || !has_closed_brackets(text))
		return false;
	if (strpbrk(text, " <\""))
		return true;
	if ((brace && isdigit((uint8_t)brace[1])) || (backslash && !strchr("xu", backslash[1])))
		return false;
	return strpbrk(text, ":.$") || (is_identifier_byte(*text) && text[strlen(text) - 1] == ')');
}

static char *callee_in(const char *text)
{
	size_t length = strlen(text);

	if (length <= 2 || strcmp(text + length - 2, "()") != 0)
		return NULL;

	char *callee = xstrndup(text, length - 2);

	if (is_plain_name(callee) || is_go_pattern(callee))
		return callee;
	free(callee);
	return NULL;
}

static enum pattern_kind kind_of(const char *text, enum pattern_syntax syntax)
{
	if (!strcmp(text, ".") || !strcmp(text, ".*") ||
	    (syntax == PATTERN_GLOB && !strcmp(text, "*")))
		return KIND_ALL;
	if (is_go_pattern(text))
		return KIND_GO;
	return is_plain_name(text) ? KIND_NAME : KIND_EXPRESSION;
}

static struct expression *create_expression(const char *text, enum pattern_syntax syntax,
					    struct error *error)
{
	if (strlen(text) <= LONGEST_EXPRESSION)
		return expression_create(text, syntax, error);
	error_set(error, "the pattern '%.40s...' is longer than %d bytes; give several", text,
		  LONGEST_EXPRESSION);
	return NULL;
}

static bool is_given(const char *text, struct error *error)
{
	return *text || fail(error, "a pattern is empty; '.' matches everything");
}

struct pattern *pattern_create(const char *text, enum pattern_syntax syntax, struct error *error)
{
	if (!is_given(text, error))
		return NULL;

	struct pattern pattern = { .kind = kind_of(text, syntax),
				   .callee = callee_in(text),
				   .may_be_go = strpbrk(text, "./") && !is_cpp_operator(text),
				   .may_be_signature = strpbrk(text, "(<[ "),
				   .has_escapes = strchr(text, '\\') };

	if (pattern.kind == KIND_EXPRESSION && !pattern.callee) {
		pattern.expression = create_expression(text, syntax, error);
		if (!pattern.expression && !looks_like_a_name(text))
			return NULL;
	}
	if (pattern.kind == KIND_EXPRESSION && !pattern.expression)
		pattern.kind = KIND_NAME;
	pattern.text = xstrdup(text);
	return xmemdup(&pattern, sizeof(pattern));
}

struct pattern *pattern_create_for_paths(const char *text, enum pattern_syntax syntax,
					 struct error *error)
{
	struct pattern pattern = { .kind = strcmp(text, ".") ? KIND_PATH : KIND_ALL };

	if (!is_given(text, error))
		return NULL;
	while (!strncmp(text, "./", 2) && text[2])
		text += 2;
	if (strpbrk(text, "?*^$|()[]{}")) {
		pattern.kind = KIND_EXPRESSION;
		pattern.expression = create_expression(text, syntax, error);
		if (!pattern.expression)
			return NULL;
	}
	pattern.text = xstrdup(text);
	return xmemdup(&pattern, sizeof(pattern));
}

void pattern_free(struct pattern *pattern)
{
	if (!pattern)
		return;
	expression_free(pattern->expression);
	free(pattern->text);
	free(pattern->callee);
	free(pattern);
}

/* Whole components, anywhere in the path. */
static bool path_matches(const struct pattern *pattern, const char *path)
{
	for (const char *at = path; (at = strstr(at, pattern->text)); at++) {
		const char *end = at + strlen(pattern->text);

		if ((at == path || at[-1] == '/' || *at == '/') &&
		    (!*end || *end == '/' || end[-1] == '/'))
			return true;
	}
	return false;
}

static bool is_printed_as(const char *name, const char *text)
{
	struct buffer printed = { 0 };

	buffer_add_printable(&printed, name);

	bool is_same = !strcmp(buffer_text(&printed), text);

	buffer_free(&printed);
	return is_same;
}

/* A symbol's version, after @, is read as a module. */
static bool is_name_or_symbol(const char *text, const struct function_info *function)
{
	const char *symbol = function->symbol;

	while (*symbol && *symbol != '@' && *symbol == text[symbol - function->symbol])
		symbol++;
	return ((!*symbol || *symbol == '@') && !text[symbol - function->symbol]) ||
	       !strcmp(text, function->name);
}

static enum match match_spelling(const struct pattern *pattern, const char *text,
				 const struct function_info *function)
{
	if (is_name_or_symbol(text, function) ||
	    (pattern->has_escapes && is_printed_as(function->name, text)) ||
	    (pattern->may_be_signature &&
	     cxx_is_spelled_as(function->symbol, function->name, text)))
		return MATCH_NAMED;
	if (!pattern->may_be_go)
		return MATCH_NONE;

	enum match match = go_pattern_match(text, function);

	/* With --demangle no, gccgo's names are its symbols. */
	if (!match && pattern->kind == KIND_GO && function->symbol != function->name &&
	    pattern_is_exact(pattern) &&
	    go_pattern_match(text, &(struct function_info){ .name = function->symbol,
							    .packages = function->packages }) ==
		    MATCH_NAMED)
		return MATCH_NAMED;
	return match;
}

static bool expression_matches_name(const struct expression *expression, const char *name)
{
	if (expression_matches(expression, name))
		return true;

	char *shown = go_short_name(name, false);
	bool matches = shown && expression_matches(expression, shown);

	free(shown);
	return matches;
}

static enum match match_name(const struct pattern *pattern, const struct function_info *function)
{
	enum match match = match_spelling(pattern, pattern->text, function);

	return !match && pattern->callee ? match_spelling(pattern, pattern->callee, function)
					 : match;
}

bool pattern_selects(const struct pattern *pattern, const struct function_info *function)
{
	if (pattern->kind == KIND_ALL)
		return true;
	if (pattern->kind == KIND_PATH)
		return path_matches(pattern, function->name);
	return match_name(pattern, function) ||
	       (pattern->expression &&
		expression_matches_name(pattern->expression, function->name));
}

bool pattern_names(const struct pattern *pattern, const struct function_info *function)
{
	return pattern->kind != KIND_ALL && pattern->kind != KIND_PATH &&
	       match_name(pattern, function) == MATCH_NAMED;
}

bool pattern_matches(const struct pattern *pattern, const char *name)
{
	return pattern_selects(pattern, &(struct function_info){ .name = name, .symbol = name });
}

const char *pattern_text(const struct pattern *pattern)
{
	return pattern->text;
}

bool pattern_is_exact(const struct pattern *pattern)
{
	if (pattern->kind != KIND_GO)
		return pattern->kind == KIND_NAME;

	const char *slash = strrchr(pattern->text, '/');

	return !strchr("./", pattern->text[strlen(pattern->text) - 1]) &&
	       (!slash || strchr(slash, '.'));
}
