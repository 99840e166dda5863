/*
 * Patterns that select functions by name. A text with none of .?*+-^$|()[]{} matches exactly;
 * any other is an unanchored extended regular expression, or a glob. Go names come first:
 *   main.run, main.(*T).M, pkg.F[int]   that function alone; pkg.F also selects pkg.F[...]
 *   net/http.   main.(*T).              all of that package or type
 *   net/http                            that package and those below it
 * A name may leave out the directories of its package: json.Marshal, http.
 * A pattern may be used by several threads at once.
 */
#pragma once

#include "utils/base/error.h"
#include "utils/base/vector.h"

enum pattern_syntax {
	PATTERN_REGEX,
	PATTERN_GLOB,
};

/* Reads the value of --match; NULL is the default. */
bool pattern_syntax_parse(const char *text, enum pattern_syntax *syntax, struct error *error);

struct pattern;

/* `text` is the pattern alone, without ";" or "@". */
struct pattern *pattern_create(const char *text, enum pattern_syntax syntax, struct error *error);

/* For source files: a plain text matches whole components of a path. */
struct pattern *pattern_create_for_paths(const char *text, enum pattern_syntax syntax,
					 struct error *error);

void pattern_free(struct pattern *pattern);
bool pattern_matches(const struct pattern *pattern, const char *name);

/* A pattern that names one function may also give its symbol. */
bool pattern_matches_function(const struct pattern *pattern, const char *name, const char *symbol);

const char *pattern_text(const struct pattern *pattern);

/* True if it names one function rather than a family. */
bool pattern_is_exact(const struct pattern *pattern);

/* `wanted` is the start of a module's base name, as in -P .@libfoo; NULL stands for any. */
bool module_matches(const char *wanted, const char *module);

/* One PATTERN[@SUFFIX] of an option's value. */
struct pattern_item {
	struct pattern *pattern;
	char *suffix; /* a module, actions or value specs; NULL without "@" */
};

/* All zeros is an empty one. */
typedef VECTOR(struct pattern_item) pattern_list;

/* Appends the items of "PATTERN[@SUFFIX][;...]". */
bool pattern_list_add(pattern_list *list, const char *text, enum pattern_syntax syntax,
		      struct error *error);

typedef struct pattern *pattern_maker(const char *text, enum pattern_syntax syntax,
				      struct error *error);
bool pattern_list_add_with(pattern_list *list, const char *text, pattern_maker *make,
			   enum pattern_syntax syntax, struct error *error);

void pattern_list_free(pattern_list *list);

/* Takes the suffix for a module. */
bool pattern_item_matches(const struct pattern_item *item, const char *name, const char *symbol,
			  const char *module);

/* The last item that matches in that way, or NULL. */
const struct pattern_item *pattern_list_find(const pattern_list *list, const char *name,
					     const char *symbol, const char *module);
