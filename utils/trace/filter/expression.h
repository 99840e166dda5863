/* Regular expressions and globs in which the parts of Go names stand for themselves. */
#pragma once

#include "utils/trace/filter/pattern.h"

struct expression;

struct expression *expression_create(const char *text, enum pattern_syntax syntax,
				     struct error *error);
void expression_free(struct expression *expression);
bool expression_matches(const struct expression *expression, const char *name);
