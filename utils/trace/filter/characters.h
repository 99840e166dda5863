/* Regular expressions and globs that count UTF-8 characters, whatever the user's locale is. */
#pragma once

#include <stdbool.h>

#include "utils/trace/filter/pattern.h"

struct character_expression;

/* NULL if the text is not valid, or the C library has no C.UTF-8 locale. */
struct character_expression *character_expression_create(const char *text,
							 enum pattern_syntax syntax);
void character_expression_free(struct character_expression *expression);
bool character_expression_matches(const struct character_expression *expression, const char *name);

bool is_ascii(const char *text);
bool is_utf8(const char *text);
