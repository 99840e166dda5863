/* The types of captured values, whatever language they come from. They never form a cycle. */
#pragma once

#include <stdbool.h>
#include <stdint.h>

#include "utils/base/vector.h"
#include "utils/protocol/capture.h"

/* Stored in traces: add new kinds at the end. */
enum value_kind {
	VALUE_UNKNOWN, /* its type, or its place, is not known */

	VALUE_BOOL,
	VALUE_SIGNED,
	VALUE_UNSIGNED,
	VALUE_HEX,
	VALUE_OCTAL,
	VALUE_NUMBER, /* decimal if small, else hexadecimal; `extent` is 1 if its size is known */
	VALUE_CHARACTER,
	VALUE_ENUM,  /* one of its members; `extent` is 1 if it is signed */
	VALUE_FLAGS, /* several of its members */

	VALUE_ADDRESS,	 /* a pointer shown as a number; with an element, followed for summaries */
	VALUE_SYMBOL,	 /* a pointer shown by the name of what it points at */
	VALUE_POINTER,	 /* shown as &element */
	VALUE_REFERENCE, /* shown as the element that lies `extent` bytes past its target */
	VALUE_C_STRING,
	VALUE_CLOSURE,
	VALUE_MAP, /* an element is a struct of a key and a value, of which some follow its length
		    */
	VALUE_CHANNEL,

	VALUE_FLOAT, /* 4 or 8 bytes; more is an 80-bit float, or with `extent` 1 a quadruple */
	VALUE_COMPLEX,
	VALUE_STRING, /* starts with a pointer and a length */
	VALUE_SLICE,
	VALUE_INTERFACE, /* `extent` is 1 if it has methods */
	VALUE_ARRAY,	 /* of `extent` elements */
	VALUE_STRUCT,
	VALUE_UNION,
	VALUE_KINDS,
};

#define VALUE_WORD 8
#define VALUE_MAX_NESTING 48

/* Names a word whose type is not known, and a struct of such words. No language could. */
#define VALUE_RAW_NAME "<raw>"

/* A field, or a named constant. */
struct value_member {
	const char *name;	       /* "" for a base class or an anonymous struct */
	const struct value_type *type; /* NULL in a constant */
	union {
		uint64_t offset;
		uint64_t number;
	};
	uint64_t mask; /* the bits of a bit field, or those a flag is held against; 0 for all */
};

/* How a pair of words becomes a value that is no argument or result, by the steps of these names.
 */
enum source_step {
	SOURCE_RECALL = 1 << 0,
	SOURCE_CHANNEL = 1 << 1,
	SOURCE_KEEP = 1 << 2,
	SOURCE_ELEMENT = 1 << 3,
	SOURCE_FILLED = 1 << 4,
	SOURCE_CASE = 1 << 5,
};

struct value_source {
	uint16_t steps, offset;
	uint32_t tag;
};

#define LONG_DOUBLE_IS_QUADRUPLE (__LDBL_MANT_DIG__ == 113)

struct value_type {
	enum value_kind kind;
	const char *name; /* may be "" */
	uint64_t size, extent;
	const struct value_type *element;
	const struct value_member *members;
	size_t member_count;

	/* Known while planning only. */
	uint32_t align;
	uint32_t members_align;	  /* where `align` was stated for the whole; else 0 */
	uint32_t nesting;	  /* levels of types within it */
	bool is_vector;		  /* a SIMD array */
	bool passed_by_reference; /* a C++ class that may not be copied bit by bit */
	struct value_source source;
	const struct capture_map *map; /* of a map with an element */
};

static inline bool value_kind_is_integer(enum value_kind kind)
{
	return kind >= VALUE_BOOL && kind <= VALUE_FLAGS;
}

static inline bool value_kind_is_pointer(enum value_kind kind)
{
	return kind >= VALUE_ADDRESS && kind <= VALUE_CHANNEL;
}

static inline bool value_kind_has_fields(enum value_kind kind)
{
	return kind == VALUE_STRUCT || kind == VALUE_UNION;
}

extern const struct value_type unknown_value_type;

bool value_type_is_bytes(const struct value_type *type);

/* Also looks inside base classes and embedded structs. `field` gets the offset from `type`. */
bool value_type_find_field(const struct value_type *type, const char *name, size_t length,
			   struct value_member *field);

/* Owns types and their parts, and frees them together. All zeros is an empty one. */
struct type_pool {
	VECTOR(void *) allocations;
};

void *type_pool_keep(struct type_pool *pool, void *allocation);
void *type_pool_copy(struct type_pool *pool, const void *bytes, size_t size);
const char *type_pool_text(struct type_pool *pool, const char *text, size_t length);
struct value_type *type_pool_add(struct type_pool *pool, enum value_kind kind, uint64_t size,
				 const struct value_type *element);
void type_pool_free(struct type_pool *pool);

/* Has a map's first entries captured. `layout` need not say where they go in an entry. */
void value_map_set_entries(struct value_type *map, const struct value_type *key,
			   const struct value_type *value, struct capture_map layout,
			   struct type_pool *pool);
