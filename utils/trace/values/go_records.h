/* What the summaries of Go's library types need recorded, for all who build types. */
#pragma once

#include "utils/trace/values/type.h"

/*
 * Whether a type called `name` may be `wanted`, which has its import path: net/http.Request. A
 * descriptor calls that http.Request, and gccgo's DWARF just Request, so check its fields too.
 */
bool go_type_may_be(const char *name, const char *wanted);

/*
 * Whether this pointer field of a struct is followed even where pointers no longer are. Its type
 * then stays a VALUE_ADDRESS, but gets an element, in which slices are followed and pointers not.
 */
bool go_summary_follows(const char *struct_name, const char *field);

/* How many bytes of the struct a summary needs, whatever --max-bytes says; or 0. */
uint64_t go_summary_bytes(const struct value_type *type);

/* Whether the interface holds a chain of contexts. */
bool go_type_is_context(const struct value_type *type);

bool go_type_is_error(const struct value_type *type);
bool go_result_is_error(const struct value_type *type); /* it may be returned in memory */
