/* Traces the functions of one pattern for a live view, and keeps no trace. */
#pragma once

#include "cmds/command.h"
#include "utils/show/text/live_view.h"

/* Runs `argv`, or if that is empty attaches to -p. Returns the exit status. */
int probing_run(const struct invocation *invocation, char **argv, const char *pattern,
		const struct live_view_options *options);
