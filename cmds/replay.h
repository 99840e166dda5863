/* Replay, as a command that records first can use it. */
#pragma once

#include "cmds/filter_options.h"
#include "cmds/reading.h"

extern const struct option_group replay_group, live_report_group;

/* What such a command lists among its groups, besides filter_group. */
#define LIVE_REPLAY_GROUPS &live_report_group, &replay_group, &selection_group, &display_group

/*
 * Replays, after a report if --report was given, what the command has just recorded. It repeats
 * neither filter_group's filters nor the caveats. Returns 0, or says why not.
 */
int replay_recorded(const struct invocation *invocation, const char *directory);

/* Before the filters are read: sets those that replay's own options imply. */
void replay_imply_filters(const struct invocation *invocation);
