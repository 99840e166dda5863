/* Puts what -T FUNC@read= recorded into words. */
#pragma once

#include "utils/show/text/view.h"

/* "read:proc/statm", "diff:page-fault" */
const char *gauge_event_name(const struct gauge_info *info);

/* "vmsize"; NULL past the gauge's last. */
const char *gauge_value_name(enum gauge gauge, size_t index);

/* Why there are no figures, or NULL if there are. */
const char *gauge_failure_words(const struct gauge_info *info);

/* "major=+0 minor=+100", or "not read: the call's exit was not seen" */
void describe_gauge_values(const struct gauge_info *info, struct buffer *text);

/* A sentence to free, if the filter asks for reads that the trace was recorded without; or NULL. */
char *describe_missing_gauges(const struct view *view);
