/* The functions of which a compiler made inline copies. Those copies cannot be traced. */
#pragma once

#include "utils/base/buffer.h"
#include "utils/program/binary.h"

#define NAMED_HOLDERS 3

/* The names live as long as the binary. */
struct inlined_function {
	const char *name;
	const char *holders[NAMED_HOLDERS]; /* the first few functions that hold a copy */
	size_t holder_count;		    /* one more than fit, if there are others */
	struct buffer into;		    /* the same as a text */
	bool is_hidden;			    /* in a function that does not go by its name */
};

typedef VECTOR(struct inlined_function) inlined_list;

void find_inlined(struct binary *binary, inlined_list *list);
void inlined_list_free(inlined_list *list);
