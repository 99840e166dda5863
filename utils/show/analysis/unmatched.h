/* Finds the functions that a pattern selects, and explains a pattern that selects no call. */
#pragma once

#include "utils/base/buffer.h"
#include "utils/trace/filter/filter.h"
#include "utils/trace/read/reader.h"

/* A new array, by function, of whether it was called and a pattern matches. NULL if none is. */
bool *functions_matching(const struct trace *trace, const struct filter *filter);

/* Adds why no call matches, with the way out. False if it is only that none was made. */
bool explain_unmatched(struct trace *trace, const struct pattern *pattern, struct buffer *text);

/* The same for the pattern of a filter option, which it names. */
bool explain_unmatched_filter(struct trace *trace, const struct filter_pattern *filter,
			      struct buffer *text);

/* For a pattern that does match calls: true, with a sentence, if inlining hid others. */
bool explain_partly_inlined(struct trace *trace, const struct pattern *pattern,
			    struct buffer *text);

/* Whether a pattern of the filter would show one of these functions, had it been traced. */
bool filter_asks_for_any(const struct filter *filter, const struct trace *trace,
			 const text_list *names);
