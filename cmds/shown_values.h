/* -a for the commands that read. */
#pragma once

#include "cmds/reading.h"

extern const struct option_group shown_values_group;

/* If values were asked for, notes each trace that has none. */
void note_missing_values(const struct reading *reading);

/*
 * For a view of totals: if values were asked for, adds those of each function's longest call.
 * `wanted` is by function, or NULL for all.
 */
void show_values_of_totals(const struct reading *reading, const bool *wanted);

/* For a format that has no place for values: notes that, if they were asked for. */
void note_no_place_for_values(const struct reading *reading, const char *format);
