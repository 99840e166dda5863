/* Lists the fields of a Go struct that hold pointers, from its type descriptor. */
#pragma once

#include "utils/protocol/go_descriptor.h"

/* NULL where there is no room to keep it. */
const struct known_struct *find_struct(const struct go_descriptor_layout *layout, uint64_t type);

struct field_cursor first_field(const struct go_descriptor_layout *layout, uint64_t type);

/* False after the last one that starts before `end`, which is at most 65,535. */
bool next_pointer_field(const struct go_descriptor_layout *layout, struct field_cursor *cursor,
			uint32_t end, struct pointer_field *field);

/* In read.c. NULL unless the descriptor is part of the program, and so will never change. */
struct known_struct *known_structs_for(uint64_t type);
