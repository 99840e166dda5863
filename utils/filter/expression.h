/* Regular expressions and globs in which the parts of Go names stand for themselves. */
#pragma once

#include "utils/filter/pattern.h"

struct expression;

struct expression *expression_create(const char *text, enum pattern_syntax syntax,
				     struct error *error);
void expression_free(struct expression *expression);
bool expression_matches(const struct expression *expression, const char *name);

/* The length of a receiver such as (*T) or (*T[int]) that starts `text`, or 0. */
size_t go_receiver_length(const char *text);

/* The length of type arguments such as [...] or [int,string] that start `text`, or 0. */
size_t go_type_arguments_length(const char *text);

bool is_identifier_byte(char byte);
