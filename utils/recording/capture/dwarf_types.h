/* Turns the types of DWARF into those of captured values, as far as a capture follows them. */
#pragma once

#include <dwarf.h>

#include "utils/base/map.h"
#include "utils/program/dwarf/debug_info.h"
#include "utils/protocol/capture.h"
#include "utils/trace/values/type.h"

enum dialect {
	DIALECT_C, /* and C++ */
	DIALECT_GCCGO,
	DIALECT_GC,
};

/* Set `pool` and leave the rest zero; set the source before each use. */
struct dwarf_types {
	struct type_pool *pool;
	struct binary *binary;
	enum dialect dialect;
	struct map converted;	/* by entry and reach */
	struct map entries;	/* by type */
	struct map named_enums; /* by compile unit and name */
	unsigned nesting;
	struct descriptor_types *descriptors; /* those that came from no DWARF; may be NULL */
};

void dwarf_types_free(struct dwarf_types *types);

/* How much further a capture goes from a value. */
struct reach {
	uint8_t depth;
	bool follows_pointers;
};

#define FULL_REACH ((struct reach){ CAPTURE_MAX_DEPTH, true })

/* The type that an attribute of `owner` refers to; unknown if there is none. */
const struct value_type *dwarf_type_at(struct dwarf_types *types, Dwarf_Die *owner,
				       unsigned attribute, struct reach reach);

static inline const struct value_type *dwarf_type_of(struct dwarf_types *types, Dwarf_Die *owner)
{
	return dwarf_type_at(types, owner, DW_AT_type, FULL_REACH);
}

const struct value_type *dwarf_type_convert(struct dwarf_types *types, Dwarf_Die *die,
					    struct reach reach);

/* The same type with its full reach, for one that was met deep inside another. */
const struct value_type *dwarf_type_afresh(struct dwarf_types *types,
					   const struct value_type *type);

/* ---- For the files that convert each language's own types ---- */

/* Each is true if it filled in `type`, which comes with its name and size. */
bool gc_type_convert(struct dwarf_types *types, Dwarf_Die *die, struct reach reach,
		     struct value_type *type);
bool gccgo_type_convert(struct dwarf_types *types, Dwarf_Die *die, struct reach reach,
			struct value_type *type);

#define DW_AT_GO_ELEMENT 0x2902

/* Has the map's first entries captured, if DWARF tells where they are. */
void gc_map_add_entries(struct dwarf_types *types, Dwarf_Die *die, struct value_type *type);

/* Names time.Time and time.Duration, and keeps of a Time only what printing it needs. */
void go_time_adjust(struct dwarf_types *types, struct value_type *type);

/* Has the pointers followed that the struct's summary needs. */
void go_summary_adjust(struct dwarf_types *types, struct value_type *type);

/* Finds std::string, and whether the class is passed by reference. */
void cxx_class_adjust(Dwarf_Die *die, struct value_type *type);
