/* The options that choose calls. */
#pragma once

#include "cmds/command.h"
#include "utils/trace/filter/filter.h"

/* Filters that work the same while recording and while reading. */
extern const struct option_group filter_group;

/* What only a reader can select by: tasks and a time range. */
extern const struct option_group selection_group;

/* For filter_create(): what was given in whichever of the two the command has, and --no-event. */
struct filter_options given_filters(const struct invocation *invocation);

/* The same without filter_group, for reading a trace that was recorded under it. */
struct filter_options given_selection(const struct invocation *invocation);

/* The same without selection_group, for recording. */
struct filter_options given_recording_filters(const struct invocation *invocation);

/* Prints what -E takes, and returns the exit status. */
int list_events(void);

/* As if --follow had been given. */
void imply_follow(const struct invocation *invocation);
