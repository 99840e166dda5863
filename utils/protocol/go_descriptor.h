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

/* Such a struct, as os.File or net.TCPConn, says nothing until its one pointer is followed too. */
static inline bool go_descriptor_is_wrapper(const struct go_descriptor *descriptor)
{
	return (descriptor->kind & GO_KIND_MASK) == GO_KIND_STRUCT &&
	       descriptor->size == sizeof(uint64_t) && descriptor->pointer_bytes;
}

/* Byte offsets in the rest of Go's type descriptors, which tell what an interface holds. */
struct go_descriptor_layout {
	uint8_t table_type; /* in a method table */
	uint8_t element, array_length, method_count, fields;
	uint8_t field_size, field_type, field_offset, field_offset_shift; /* of one field */
};

/* As a struct's descriptor has its fields: where their records start, and how many there are. */
struct field_cursor {
	uint64_t record, count;
};

struct pointer_field {
	uint64_t type;
	uint16_t offset, pointer_bytes;
	uint8_t kind;
};

#define KNOWN_STRUCTS 1024U

/* What the probes remember of a struct: see libmcount/struct_fields.c. */
struct known_struct {
	_Atomic uint64_t type;
	uint32_t count;
	struct field_cursor rest;
	struct pointer_field fields[22];
};
