/* Finds the names nearest to a mistyped one. */
#pragma once

#include <stddef.h>

#include "utils/base/buffer.h"

enum {
	NEAR_NAMES = 3
};

/* Set `wanted`, leave the rest zero, and offer every name. Names are not copied. */
struct near_names {
	const char *wanted;
	const char *names[NEAR_NAMES]; /* nearest first */
	size_t distances[NEAR_NAMES], count;
};

void near_names_offer(struct near_names *near, const char *name);

/* Adds "; did you mean a, b or c?", if any name was near. */
void near_names_suggest(const struct near_names *near, const char *prefix, struct buffer *text);
