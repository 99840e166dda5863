/* Every command, in the order that help lists them. */
#include "cmds/command.h"

extern const struct command record_command, live_command, probe_command, functions_command;
extern const struct command replay_command, report_command, graph_command;
extern const struct command slow_command, latency_command, goroutines_command;
extern const struct command tui_command, html_command;
extern const struct command info_command, dump_command, help_command;

/* clang-format off */
const struct command *const commands[] = {
	&record_command,
	&live_command,
	&probe_command,
	&replay_command,
	&report_command,
	&graph_command,
	&slow_command,
	&latency_command,
	&goroutines_command,
	&tui_command,
	&html_command,
	&info_command,
	&dump_command,
	&functions_command,
	&help_command,
	NULL,
};
/* clang-format on */
