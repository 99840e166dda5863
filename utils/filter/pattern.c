/* Tells what kind of pattern a text is, and holds names to it. */
#include "utils/filter/pattern.h"

#include <string.h>

#include "utils/filter/expression.h"

#define MAX_PATTERN_LENGTH 4096

enum pattern_kind {
	MATCH_ALL,
	MATCH_EXACT,
	MATCH_GO_NAME,
	MATCH_GO_PREFIX, /* net/http. */
	MATCH_GO_TREE,	 /* net/http: the package and those below it */
	MATCH_PATH,
	MATCH_EXPRESSION,
};

struct pattern {
	enum pattern_kind kind;
	char *text;
	size_t length;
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

static bool is_go_name(const char *text)
{
	if (*text == '.' || *text == '[' || !strpbrk(text, "./"))
		return false;
	while (*text) {
		size_t length = go_receiver_length(text) + go_type_arguments_length(text);

		if (!length && !is_identifier_byte(*text) && !strchr("./-~%", *text))
			return false;
		text += MAX(length, 1);
	}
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

static enum pattern_kind kind_of(const char *text, enum pattern_syntax syntax)
{
	const char *slash = strrchr(text, '/');

	if (!strcmp(text, ".") || !strcmp(text, ".*") ||
	    (syntax == PATTERN_GLOB && !strcmp(text, "*")))
		return MATCH_ALL;
	if (is_go_name(text)) {
		if (strchr("./", text[strlen(text) - 1]))
			return MATCH_GO_PREFIX;
		return slash && !strchr(slash, '.') ? MATCH_GO_TREE : MATCH_GO_NAME;
	}
	if (!strpbrk(text, ".?*+-^$|()[]{}") || is_cpp_operator(text))
		return MATCH_EXACT;
	return MATCH_EXPRESSION;
}

static struct pattern *create(const char *text, enum pattern_kind kind, enum pattern_syntax syntax,
			      struct error *error)
{
	struct pattern pattern = { .kind = kind, .length = strlen(text) };

	if (kind == MATCH_EXPRESSION) {
		pattern.expression = expression_create(text, syntax, error);
		if (!pattern.expression)
			return NULL;
	}
	pattern.text = xstrdup(text);
	return xmemdup(&pattern, sizeof(pattern));
}

static bool has_fair_length(const char *text, struct error *error)
{
	if (!*text)
		return fail(error, "a pattern is empty; '.' matches everything");
	if (strlen(text) > MAX_PATTERN_LENGTH)
		return fail(error, "the pattern '%.40s...' is longer than %d bytes; give several",
			    text, MAX_PATTERN_LENGTH);
	return true;
}

struct pattern *pattern_create(const char *text, enum pattern_syntax syntax, struct error *error)
{
	return has_fair_length(text, error) ? create(text, kind_of(text, syntax), syntax, error)
					    : NULL;
}

struct pattern *pattern_create_for_paths(const char *text, enum pattern_syntax syntax,
					 struct error *error)
{
	if (!has_fair_length(text, error))
		return NULL;
	if (!strcmp(text, "."))
		return create(text, MATCH_ALL, syntax, error);
	while (!strncmp(text, "./", 2) && text[2])
		text += 2;
	return create(text, strpbrk(text, "?*^$|()[]{}") ? MATCH_EXPRESSION : MATCH_PATH, syntax,
		      error);
}

void pattern_free(struct pattern *pattern)
{
	if (!pattern)
		return;
	expression_free(pattern->expression);
	free(pattern->text);
	free(pattern);
}

static const char *skip_brackets(const char *name)
{
	size_t open = 0;

	do {
		open += *name == '[';
		open -= *name++ == ']';
	} while (open && *name);
	return name;
}

/* Type arguments that the pattern leaves out, or writes as [...], are passed over. */
static bool go_name_matches_at(const struct pattern *pattern, const char *name)
{
	for (const char *text = pattern->text; *text;) {
		if (*name == '[' && (*text != '[' || !strncmp(text, "[...]", 5))) {
			name = skip_brackets(name);
			text += *text == '[' ? 5 : 0;
		} else if (*text++ != *name++) {
			return false;
		}
	}
	if (pattern->kind == MATCH_GO_TREE)
		return *name == '.' || *name == '/';
	return pattern->kind == MATCH_GO_PREFIX || !*(*name == '[' ? skip_brackets(name) : name);
}

static bool go_name_matches(const struct pattern *pattern, const char *name)
{
	const char *stops = pattern->text[0] == '(' ? ".[" : "/[";

	while (*name != pattern->text[0] || !go_name_matches_at(pattern, name)) {
		name += strcspn(name, stops);
		if (*name++ != stops[0])
			return false;
	}
	return true;
}

/* Whole components, anywhere in the path. */
static bool path_matches(const struct pattern *pattern, const char *path)
{
	for (const char *at = path; (at = strstr(at, pattern->text)); at++) {
		const char *end = at + pattern->length;

		if ((at == path || at[-1] == '/' || *at == '/') &&
		    (!*end || *end == '/' || end[-1] == '/'))
			return true;
	}
	return false;
}

bool pattern_matches(const struct pattern *pattern, const char *name)
{
	switch (pattern->kind) {
	case MATCH_ALL:
		return true;
	case MATCH_EXACT:
		return !strcmp(pattern->text, name);
	case MATCH_PATH:
		return path_matches(pattern, name);
	case MATCH_EXPRESSION:
		return !strcmp(pattern->text, name) ||
		       expression_matches(pattern->expression, name);
	default:
		return go_name_matches(pattern, name);
	}
}

bool pattern_matches_function(const struct pattern *pattern, const char *name, const char *symbol)
{
	return pattern_matches(pattern, name) ||
	       (symbol != name && pattern_is_exact(pattern) && pattern_matches(pattern, symbol));
}

const char *pattern_text(const struct pattern *pattern)
{
	return pattern->text;
}

bool pattern_is_exact(const struct pattern *pattern)
{
	return pattern->kind == MATCH_EXACT || pattern->kind == MATCH_GO_NAME;
}

bool module_matches(const char *wanted, const char *module)
{
	return !wanted || !strncmp(module, wanted, strlen(wanted));
}

bool pattern_list_add_with(pattern_list *list, const char *text, pattern_maker *make,
			   enum pattern_syntax syntax, struct error *error)
{
	do {
		size_t length = strcspn(text, ";");
		char *item = xstrndup(text, length);
		char *at = strchr(item, '@');

		if (at)
			*at = '\0';

		struct pattern *pattern = make(item, syntax, error);

		if (pattern)
			vector_push(list,
				    (struct pattern_item){ pattern, at ? xstrdup(at + 1) : NULL });
		free(item);
		if (!pattern)
			return false;
		text += length + strspn(text + length, ";");
	} while (*text);
	return true;
}

bool pattern_list_add(pattern_list *list, const char *text, enum pattern_syntax syntax,
		      struct error *error)
{
	return pattern_list_add_with(list, text, pattern_create, syntax, error);
}

void pattern_list_free(pattern_list *list)
{
	vector_for_each(item, list) {
		pattern_free(item->pattern);
		free(item->suffix);
	}
	vector_free(list);
}

bool pattern_item_matches(const struct pattern_item *item, const char *name, const char *symbol,
			  const char *module)
{
	return module_matches(item->suffix, module) &&
	       pattern_matches_function(item->pattern, name, symbol);
}

const struct pattern_item *pattern_list_find(const pattern_list *list, const char *name,
					     const char *symbol, const char *module)
{
	for (size_t index = list->count; index--;)
		if (pattern_item_matches(&list->items[index], name, symbol, module))
			return &list->items[index];
	return NULL;
}
