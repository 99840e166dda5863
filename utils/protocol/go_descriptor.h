/* Go's type descriptors, as both the probes and the tracer read them. */
#pragma once

#include <stdbool.h>
#include <stdint.h>

/* As package reflect numbers them. */
enum go_kind {
	GO_KIND_BOOL = 1,
	GO_KIND_INT,
	GO_KIND_INT64 = 6,
	GO_KIND_UINT,
	GO_KIND_UINTPTR = 12,
	GO_KIND_FLOAT32,
	GO_KIND_FLOAT64,
	GO_KIND_COMPLEX64,
	GO_KIND_COMPLEX128,
	GO_KIND_ARRAY,
	GO_KIND_CHANNEL,
	GO_KIND_FUNC,
	GO_KIND_INTERFACE,
	GO_KIND_MAP,
	GO_KIND_POINTER,
	GO_KIND_SLICE,
	GO_KIND_STRING,
	GO_KIND_STRUCT,
	GO_KIND_UNSAFE_POINTER,
};

#define GO_KIND_MASK 0x1f

/* How every type descriptor starts, in gc and gccgo alike. */
struct go_descriptor {
	uint64_t size, pointer_bytes;
	uint32_t hash;
	uint8_t flags, align, field_align, kind;
};

/* Whether an interface holds the value itself. Go has kept this bit in either byte. */
static inline bool go_descriptor_is_direct(const struct go_descriptor *descriptor)
{
	return (descriptor->kind | descriptor->flags) & 0x20;
}

/* Byte offsets in the rest of Go's type descriptors, which tell what an interface holds. */
struct go_descriptor_layout {
	uint8_t table_type; /* in a method table */
	uint8_t element, array_length, method_count, fields;
	uint8_t field_size, field_type, field_offset, field_offset_shift; /* of one field */
};
