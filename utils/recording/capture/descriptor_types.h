/* Turns gc's type descriptors into the types that its DWARF would have given. */
#pragma once

#include "utils/recording/capture/dwarf_types.h"

/* Set `shared` and leave the rest zero. */
struct descriptor_types {
	struct dwarf_types *shared; /* for its pool, and what it does to library types */
	struct map converted;	    /* by descriptor and reach */
	struct map origins;	    /* by type */
	struct map named;	    /* by binary and text */
	unsigned nesting;
};

void descriptor_types_free(struct descriptor_types *types);

/* Unknown where the descriptor cannot be read. */
const struct value_type *descriptor_type(struct descriptor_types *types, struct binary *binary,
					 uint64_t descriptor, struct reach reach);

/* As dwarf_type_afresh(). `types` may be NULL. */
const struct value_type *descriptor_type_afresh(struct descriptor_types *types,
						const struct value_type *type);

/* In descriptor_maps.c. Has the map's first entries captured, if their places are found. */
void descriptor_map_add_entries(struct descriptor_types *types, struct binary *binary,
				uint64_t descriptor, struct value_type *type);

struct named_type {
	const struct value_type *type; /* NULL if there is a problem */
	const char *problem;
	size_t length; /* of the type in the text; fields follow it */
};

/* Finds the type with which a text such as *net/http.Request.URL starts. */
struct named_type descriptor_type_named(struct descriptor_types *types, struct binary *binary,
					const char *text);
