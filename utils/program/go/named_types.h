/* The named types of a gc binary and their methods, from its type descriptors. */
#pragma once

#include "utils/base/buffer.h"
#include "utils/program/binary.h"

/* Types are given by the addresses of their descriptors. */
struct gc_method {
	uint64_t receiver;
	bool has_signature; /* else the linker dropped it, and the rest is zero */
	size_t argument_count, result_count;
	uint64_t parameters; /* the address of a pointer to each one's type, arguments first */
};

/* False unless a type lists this very code as a method. The first call indexes the binary. */
bool gc_method_of(struct binary *binary, const struct code_function *function,
		  struct gc_method *method);

/* Adds the name as DWARF has it, such as net/http.Request; or nothing, if the type has none. */
void gc_add_declared_name(struct binary *binary, uint64_t type, struct buffer *name);

/* The types that a map is made of; 0 for one that is not found. */
struct gc_map {
	uint64_t key, value, group;
	uint64_t header, table; /* the runtime's own; it has tables since Go 1.24 */
};

struct gc_map gc_map_of(struct binary *binary, uint64_t type);

struct gc_named_type {
	uint64_t type, pointer;
	size_t length;	/* of its name in the text */
	size_t matches; /* how many types have that name */
};

/*
 * The type whose name starts `text` and ends there or at a dot. A name has the package's import
 * path or, if no type has that path, the package's name.
 */
struct gc_named_type gc_find_named_type(struct binary *binary, const char *text);
