/* Finds the text of a source line, where the file is on this machine. */
#pragma once

#include "utils/base/buffer.h"

/* Remembers the last file. All zeros is an empty one. */
struct source_cache {
	const char *path;
	struct buffer contents;
};

/* Adds the line without its indentation, or nothing. `path` must outlive the cache. */
void source_add_line(struct source_cache *cache, const char *path, uint32_t line,
		     struct buffer *text);
