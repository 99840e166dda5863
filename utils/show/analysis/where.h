/* Applies --where. Values are told apart by a trace's own ids, so each trace gets a filter. */
#pragma once

#include "utils/trace/filter/filter.h"
#include "utils/trace/read/reader.h"

struct where;

/* Refuses a malformed condition. What `options` points to must outlive it. */
struct where *where_create(const struct filter_options *options, struct error *error);
void where_free(struct where *where);

/* A filter to open the next trace with; it is freed with `where`. */
struct filter *where_add_filter(struct where *where, struct error *error);

/* For the trace opened with the last filter. */
void where_apply(struct where *where, const struct trace *trace);

/* A sentence to free, if calls of the trace lacked a value that would have decided; or NULL. */
char *where_describe_doubt(const struct where *where, const struct trace *trace);

/* The values that the condition names; NULL past the last. */
const char *where_path(const struct where *where, size_t index);
