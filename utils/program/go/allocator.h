/* How Go's runtime hands out heap memory: gc's or gccgo's. */
#pragma once

#include "utils/program/binary.h"

#define GO_LARGEST_SMALL 32768
#define GO_SMALLEST_CLASS 8

/* What a small object takes, by the size that is asked for in steps of GO_SMALLEST_CLASS. */
struct go_size_classes {
	uint16_t sizes[GO_LARGEST_SMALL / GO_SMALLEST_CLASS + 1];
};

/* False if the binary has no such table. */
bool go_size_classes_read(struct binary *binary, struct go_size_classes *classes);

/* Whether the larger objects with pointers carry their type, as they do since Go 1.22. */
bool go_allocates_headers(struct binary *binary);

/* Adds the symbols of functions such that each allocation enters just one. */
void go_list_allocators(struct binary *binary, text_list *symbols);

/* The bytes that an object takes of the heap. `size` is not 0. */
static inline uint64_t go_allocated_size(const struct go_size_classes *classes, uint64_t size,
					 bool has_pointers, bool may_have_header)
{
	enum {
		TINY_BLOCK = 16,
		LARGEST_WITHOUT_HEADER = 512,
		HEADER = 8,
		PAGE = 8192
	};
	uint64_t whole = size + (may_have_header && size > LARGEST_WITHOUT_HEADER ? HEADER : 0);

	/* Tiny ones share a block, so each counts as its part of a block of its like. */
	if (!has_pointers && size < TINY_BLOCK)
		return TINY_BLOCK / (TINY_BLOCK / size);
	if (whole > GO_LARGEST_SMALL)
		return ALIGN_UP(size, (uint64_t)PAGE);
	return classes->sizes[(whole + GO_SMALLEST_CLASS - 1) / GO_SMALLEST_CLASS];
}
