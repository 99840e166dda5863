/*
 * Patterns that select functions by name. A text with none of .?*+-^$|()[]{} matches exactly;
 * any other is an unanchored extended regular expression, or a glob. Go names come first:
 *   main.run, main.(*T).M, pkg.F[int]   that function alone; pkg.F also selects pkg.F[...]
 *   net/http.   main.(*T).              all of that package or type
 *   net/http                            that package and those below it
 * A name may leave out the directories of its package, or use the package's own name: json.Marshal,
 * yaml. Whatever else a text is, it also selects the function that some view prints in that way.
 * A pattern may be used by several threads at once.
 */
#pragma once

#include "utils/base/error.h"
#include "utils/base/vector.h"
#include "utils/trace/model/model.h"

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

/* These look at a function's name, symbol and packages only. */
bool pattern_selects(const struct pattern *pattern, const struct function_info *function);

/* True if it selects the function by name, and not as one of a family. */
bool pattern_names(const struct pattern *pattern, const struct function_info *function);

/* For a path, or a function of which only the name is known. */
bool pattern_matches(const struct pattern *pattern, const char *name);

const char *pattern_text(const struct pattern *pattern);

/* True if it looks like the name of one function rather than a family. */
bool pattern_is_exact(const struct pattern *pattern);

/* `wanted` is the start of a module's base name, as in -P .@libfoo; NULL stands for any. */
bool module_matches(const char *wanted, const char *module);

/* Whether `wanted` is "plt", the module of every library call. */
bool module_is_plt(const char *wanted);

/* `wanted` is either of those, or the version of the function's symbol. */
bool module_holds(const char *wanted, const struct function_info *function);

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

void pattern_item_free(struct pattern_item *item);
void pattern_list_free(pattern_list *list);

/* Takes the suffix for a module. */
bool pattern_item_selects(const struct pattern_item *item, const struct function_info *function);

/* The last item that selects the function in that way, or NULL. */
const struct pattern_item *pattern_list_find(const pattern_list *list,
					     const struct function_info *function);
