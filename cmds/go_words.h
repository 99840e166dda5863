/* The go command's own command line, as far as tracer must understand it. */
#pragma once

#include <stdbool.h>

#include "utils/base/vector.h"

/* All point into the words that were parsed. */
struct go_words {
	const char *verb;			/* "" if there is none */
	const char *directory, *exec;		/* the values of -C and -exec, or NULL */
	text_list compiler_flags, linker_flags; /* of each -gcflags and -ldflags */
	text_list rest;				/* the words after the verb, less those four */
	text_list loading_flags; /* those of them that decide which packages are built */
	text_list packages;
	bool has_count;
};

/* `words` follow "go", and end with NULL. */
void go_words_parse(struct go_words *parsed, char *const *words);
void go_words_free(struct go_words *parsed);

/* Whether they may name more than one. */
bool go_words_name_several_packages(const struct go_words *parsed);

/* Splits a text as the go command does $GOFLAGS, in place. */
void go_split_quoted(char *text, text_list *words);
