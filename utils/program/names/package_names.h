/* The names that Go packages give themselves, which need not be the last parts of their paths. */
#pragma once

#include "utils/base/buffer.h"
#include "utils/base/text_set.h"
#include "utils/program/binary.h"

/* All zeros is an empty one. One without a binary may be asked by several threads at once. */
struct package_names {
	struct text_set paths, names;
	struct map name_of_path;
	struct binary *binary; /* read when a name is first asked for */
	bool has_read_types, has_read_units;
};

/* Costs nothing until it is asked. Lives as long as the binary. */
struct package_names *binary_package_names(struct binary *binary);

/*
 * Whether the package of a function is called by the first `length` bytes of `word`. Where `names`
 * is NULL or does not say, the path is taken to follow custom: yaml.v3, go-yaml and yaml/v3 are
 * yaml.
 */
bool package_is_called(struct package_names *names, const char *function, const char *word,
		       size_t length);

/* Adds "path\0name\0" for each package whose path does not plainly end in its name. */
void package_names_encode(struct binary *binary, struct buffer *bytes);
void package_names_decode(struct package_names *names, struct bytes bytes);

/* `path` is as the source spells it. The first name of a path stands. */
void package_names_add(struct package_names *names, const char *path, size_t path_length,
		       const char *name, size_t name_length);

void package_names_free(struct package_names *names);

/* In go/packages.c: what the descriptors of types say, and what the units of DWARF do. */
void go_read_packages_of_types(struct binary *binary, struct package_names *names);
void go_read_packages_of_units(struct binary *binary, struct package_names *names);
