/* Leaves out as much of each import path in a Go name as tells it from no other. */
#pragma once

#include "utils/base/buffer.h"
#include "utils/base/map.h"

/* All zeros is an empty one. */
struct short_paths {
	struct map owners; /* the hash of a path's end -> that of the path, or a mark for several */
};

/* Add the names that must be told apart before shortening any. */
void short_paths_add(struct short_paths *paths, const char *name);
void short_paths_spell(struct short_paths *paths, const char *name, struct buffer *text);
void short_paths_free(struct short_paths *paths);
