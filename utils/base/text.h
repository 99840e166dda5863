/* Questions about texts. */
#pragma once

#include <stdbool.h>
#include <string.h>

#include "utils/base/compiler.h"

static inline bool starts_with(const char *text, const char *prefix)
{
	return !strncmp(text, prefix, strlen(prefix));
}

static inline bool ends_with(const char *text, const char *suffix)
{
	size_t length = strlen(text), suffix_length = strlen(suffix);

	return length >= suffix_length && !strcmp(text + length - suffix_length, suffix);
}

/* A trailing star stands for any ending. */
static inline bool name_is_listed(const char *name, const char *const *globs, size_t count)
{
	for (size_t i = 0; i < count; i++) {
		size_t same = 0;

		while (name[same] && name[same] == globs[i][same])
			same++;
		if (globs[i][same] == '*' || globs[i][same] == name[same])
			return true;
	}
	return false;
}

#define IS_LISTED(name, globs) name_is_listed(name, globs, COUNT_OF(globs))
