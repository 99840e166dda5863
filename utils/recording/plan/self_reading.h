/* Native code that its own program hashes or copies, and that therefore must keep its bytes. */
#pragma once

#include "utils/recording/plan/planner.h"

#define SELF_READING_KINDS 5

/* For each known kind of such code, where a file has it and how much was left alone for it. */
struct self_reading {
	struct address_range ranges[SELF_READING_KINDS];
	size_t refused[SELF_READING_KINDS];
};

void self_reading_find(struct binary *binary, struct self_reading *found);

/* Why the function must be left alone, which is then counted; or NULL. */
const char *self_reading_refusal(struct self_reading *found, const struct code_function *function);

void self_reading_note(const struct self_reading *found, struct planner *planner,
		       const struct plan_file *file);
