/*
 * Go's names as people read them. The linker writes gopkg.in/yaml%2ev3 for a path, and spells out
 * each type argument's shape: the type that stands for all those which share an instance's code.
 */
#pragma once

#include <stdbool.h>

#include "utils/base/buffer.h"
#include "utils/base/text_set.h"

#define GO_SHAPE "go.shape."
#define GO_POINTER_SHAPE GO_SHAPE "*uint8" /* of a pointer to anything */

/* A part of a longer text. */
struct name_part {
	const char *start, *end;
};

bool is_identifier_byte(char byte);

/* The byte that %XX at the start of `text` stands for, or 0. */
char go_escaped_byte(const char *text);

/* The first `length` bytes of a path without its escapes, for the caller to free. */
char *go_unescaped(const char *path, size_t length);

/* Whether an import path lies in one of the standard library's top folders. */
bool go_is_standard_package(const char *path);

/* The length of the brackets that start `text`, with all that they hold; 0 if they do not close. */
size_t bracketed_length(const char *text);

/* The brackets of the type arguments at `at`, which points into `name`; empty if there are none. */
struct name_part go_type_arguments_at(const char *name, const char *at);

/* The argument after the bracket or comma at `before`. Its end is the next comma, or the last ]. */
struct name_part go_type_argument_after(const char *before, struct name_part arguments);

/* Adds the arguments as [~int,*...,...]. With `tagged`, a #number stands for what is left out. */
void go_add_short_arguments(struct buffer *text, struct name_part arguments, bool tagged);

/* For the caller to free; NULL where the name is not Go's, or is the same as the linker's. */
char *go_short_name(const char *name, bool tagged);

/* For a message: adds any name, short where it is Go's, and told apart from every other. */
void go_add_short_name(struct buffer *text, const char *name);

/* Short names that keep a set of functions apart. All zeros is an empty one. */
struct short_names {
	struct map
		owners; /* the hash of a spelling -> that of its one name, or a mark for several */
	struct text_set texts;
};

/* Add every name before asking for any. */
void short_names_add(struct short_names *names, const char *name);

/* The shortest spelling that means no other name of the set. It lasts as long as both arguments. */
const char *short_names_text(struct short_names *names, const char *name);

void short_names_free(struct short_names *names);
