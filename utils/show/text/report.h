/* Prints calls totalled by function or by task. */
#pragma once

#include "utils/show/analysis/profile.h"
#include "utils/show/text/table.h"

enum report_average {
	AVERAGE_NONE,
	AVERAGE_TOTAL,
	AVERAGE_SELF,
};

struct report_options {
	const char *fields, *sort;
	enum report_average average;
	enum table_format format;
	bool by_task, by_sample, by_error;
	bool measures_all; /* also the columns that are not shown */
	const char *by_value;
	const char *diff, *diff_policy;
	uint64_t sort_column;
};

/* Adds up the traces of `views`. With `other`, shows how that one differs from them. */
bool report_functions(struct view *const *views, size_t count, struct view *other,
		      const struct report_options *options, struct error *error);

/* The sorted table that it prints, for other views. The rows' names belong to `profile`. */
bool report_table_build(struct table *table, struct profile *profile, struct view *const *views,
			size_t count, const struct view *other,
			const struct report_options *options, struct error *error);

/* Refuses the fields and sort keys that building the table would. */
bool report_check_options(const struct report_options *options, struct error *error);

bool report_tasks(struct view *const *views, size_t count, const struct report_options *options,
		  struct error *error);
