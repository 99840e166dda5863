/* Prints how two reports differ. A positive figure means more in the second. */
#pragma once

#include "utils/show/text/table.h"

enum diff_column {
	DIFF_BASE,
	DIFF_OTHER,
	DIFF_DIFFERENCE,
};

struct diff_policy {
	bool absolute, percent, full;
	enum diff_column sort_column;
};

bool diff_policy_parse(struct diff_policy *policy, const char *text, uint64_t sort_column,
		       struct error *error);

void report_diff_print_sources(struct view *const *bases, size_t count, const struct view *other);

/* The columns and the sort keys are those of `base`. */
void report_diff_print(const struct table *base, const struct table *other,
		       const struct diff_policy *policy, const struct view *view);
