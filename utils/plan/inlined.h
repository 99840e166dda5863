/* The functions of which a compiler made inline copies. Those copies cannot be traced. */
#pragma once

#include "utils/base/buffer.h"
#include "utils/binary/binary.h"

struct inlined_function {
	char *name;
	struct buffer into; /* the first few functions that hold a copy */
	size_t into_count;
};

typedef VECTOR(struct inlined_function) inlined_list;

void find_inlined(struct binary *binary, inlined_list *list);
void inlined_list_free(inlined_list *list);
