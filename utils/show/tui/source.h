/* Shows a source line, where the file is on this machine. */
#pragma once

#include <stdbool.h>

#include "utils/base/buffer.h"

/* Remembers the last file. All zeros is an empty one. */
struct source_cache {
	const char *path;
	struct buffer contents;
};

/* Adds the line without its indentation, or nothing. `path` must outlive the cache. */
void source_add_line(struct source_cache *cache, const char *path, uint32_t line,
		     struct buffer *text);

bool source_is_here(const char *path);

/* Runs $EDITOR, or vi, and waits for it. False if that fails. */
bool source_edit(const char *path, uint32_t line);
