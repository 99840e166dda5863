/* Holds a Go name to a pattern that spells it, or its package or type, in any accepted way. */
#pragma once

#include "utils/trace/model/model.h"

enum match {
	MATCH_NONE,
	MATCH_FAMILY, /* among others: of its package, its type or an expression */
	MATCH_NAMED,
};

/* Whether the text can only be a Go name, package or type, and so is no expression. */
bool is_go_pattern(const char *text);

enum match go_pattern_match(const char *text, const struct function_info *function);

/* The length of a receiver such as (*T) or (*T[int]) that starts `text`, or 0. */
size_t go_receiver_length(const char *text);

/* The length of type arguments that start `text` and are surely no set of characters, or 0. */
size_t go_shapes_length(const char *text);
