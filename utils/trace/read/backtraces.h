/* The callers of chosen calls, kept aside while a filtered copy that lacks them is made. */
#pragma once

#include "utils/base/map.h"
#include "utils/trace/read/reader.h"

struct caller_link {
	uint32_t function, outer; /* the number of the next link outwards, or 0 */
};

/* All zeros is an empty one. Calls with the same callers share their links. */
struct backtraces {
	VECTOR(struct caller_link) links; /* numbered from 1 */
	struct map link_numbers, innermost_links;
};

/* A call is known by its task, function and start, so the trace must have times. */
void backtraces_add(struct backtraces *all, const struct call *call, const function_ids *callers);

/* Appends them, outermost first. False if the call was not added, or has none. */
bool backtraces_find(const struct backtraces *all, const struct call *call, function_ids *callers);

void backtraces_free(struct backtraces *all);
