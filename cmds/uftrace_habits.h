/* What scripts written for uftrace pass that changes nothing, and so is taken. */
#pragma once

#include "cmds/command.h"

/* The options that tune uftrace's own workings. Every command has them, and no help lists them. */
extern const struct option_group needless_group;

enum stray_option {
	STRAY_REFUSED,
	STRAY_IGNORED,	/* as uftrace ignores it there */
	STRAY_NEEDLESS, /* uftrace needs it there, and tracer does not */
};

/* What becomes of another command's option, by its long name. */
enum stray_option uftrace_stray_option(const struct command *command, const char *name);

/* Whether an operand that the command has no use for is a program, as uftrace's readers allow. */
bool uftrace_ignores_operand(const struct command *command, const char *operand);
