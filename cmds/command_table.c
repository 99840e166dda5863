/* Every command, in the order that help lists them. */
#include "cmds/command.h"

extern const struct command help_command;

const struct command *const commands[] = {
	&help_command,
	NULL,
};
