/* Writes what the filters show in other tools' formats. doc/exports.md describes each. */
#pragma once

#include "utils/show/export/provenance.h"

/* Timelines. */
bool export_chrome(struct view *view, struct error *error);
bool export_perfetto(struct view *view, struct error *error);

/* Totals by call stack. A `sample_time` of 0 is chosen to suit the trace. */
bool export_pprof(struct view *view, struct error *error);
bool export_flame_graph(struct view *view, uint64_t sample_time, struct error *error);
bool export_graphviz(struct view *view, struct error *error);
bool export_mermaid(struct view *view, struct error *error);

/* A span or a row for each call. `provenance` may be NULL. */
bool export_otlp(struct view *view, const struct provenance *provenance, struct error *error);
bool export_csv(struct view *view, const struct provenance *provenance, struct error *error);

/* Into a directory that is new or empty. */
bool export_uftrace(struct view *view, const char *directory, struct error *error);
