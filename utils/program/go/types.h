/* Go's type descriptors, which both toolchains keep even in a stripped binary. */
#pragma once

#include "utils/program/go/runtime.h"
#include "utils/program/internal.h"

struct go_text {
	const char *bytes; /* NULL where unreadable; not terminated */
	size_t length;
};

/* Where the two toolchains' descriptors differ. */
struct go_type_format {
	size_t header_size; /* what follows it depends on the kind */
	size_t parts;	    /* a struct's slice of fields, or an interface's of methods */
	size_t field_size, field_type,
		field_offset; /* a field's record, which starts with its name */
	struct go_text (*name)(struct binary *binary, uint64_t address);
};

extern const struct go_type_format gc_format, gccgo_format;

enum gc_type_flag {
	GC_HAS_METHOD_TABLE = 1 << 0, /* which starts with the type's package */
	GC_HAS_EXTRA_STAR = 1 << 1,
	GC_IS_NAMED = 1 << 2,
};

/* Where that table is in a descriptor; 0 for a map, whose layout changes, and for no kind. */
size_t gc_method_table_place(unsigned kind);

/* The string whose header is at `address`. */
struct go_text go_string_at(struct binary *binary, uint64_t address);

static inline bool go_text_is(struct go_text text, const char *wanted, size_t length)
{
	return text.bytes && text.length == length && !memcmp(text.bytes, wanted, length);
}

struct go_field {
	uint64_t type, offset;
};

/* In a path, a dot enters a struct; a colon follows a pointer, where offsets restart. */
bool go_type_find_field(struct binary *binary, const struct go_type_format *format, uint64_t type,
			const char *path, struct go_field *field);

/* 0 where there is no descriptor. */
unsigned go_type_kind(const struct binary *binary, uint64_t type);

/* The struct with this field whose type the code names, perhaps in a pointer or slice; or 0. */
uint64_t gc_find_struct(struct binary *binary, struct machine_code code, const char *field);

/* Empty if there is no such function. */
struct machine_code gc_code_of(struct binary *binary, const char *function);

/* In gc_assumptions.c, like the next. */
void gc_find_inlined_hooks(struct binary *binary, text_list *names);

/* The part of the runtime that is not as the probes expect, or NULL. */
const char *gc_find_surprise(struct binary *binary, const struct go_runtime *runtime,
			     uint64_t g_type);

/* Fills the layout, starting from the descriptor of runtime.g; verifies each field that it uses. */
bool go_layout_read(struct binary *binary, const struct go_type_format *format, uint64_t g_type,
		    struct go_layout *layout, struct error *error);

/* Adds the strings of the array at `address`, up to the first that is none. */
void go_wait_reasons_read(struct binary *binary, uint64_t address, size_t most, text_list *reasons);

bool gc_runtime_read(struct binary *binary, struct go_runtime *runtime, struct error *error);
bool gccgo_runtime_read(struct binary *binary, struct go_runtime *runtime, struct error *error);

/* False also where the descriptor cannot be read. */
bool gccgo_type_lacks_method(struct binary *binary, uint64_t type, const char *method);
