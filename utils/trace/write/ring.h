/* Keeps the latest sections of a recording in memory. All zeros, with a size, is an empty one. */
#pragma once

#include "utils/trace/write/sink.h"

struct ring {
	uint64_t capacity, size;
	struct buffer descriptions; /* chunks that are never dropped */
	VECTOR(struct buffer) sections;
	bool has_dropped;
};

void ring_add(struct ring *ring, struct bytes chunk);
void ring_save(const struct ring *ring, struct sink *sink);
void ring_free(struct ring *ring);
