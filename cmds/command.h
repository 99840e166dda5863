/*
 * What a command is. To add one, define a `struct command` in a file of its own and name it in
 * command_table.c.
 */
#pragma once

#include "cmds/options.h"
#include "utils/base/buffer.h"

#define DEFAULT_COMMAND "live"

struct invocation;

struct example {
	const char *line, *purpose;
};

enum {
	MAX_GROUPS = 15,
	MAX_EXAMPLES = 6,
	ANY_NUMBER = -1
};

struct command {
	const char *name;
	const char *summary;		/* one line, in the list of commands */
	const char *operands;		/* for the usage line: "PROGRAM [ARG...]" */
	const char *description;	/* paragraphs, parted by \n; help wraps them */
	int min_operands, max_operands; /* the second may be ANY_NUMBER */
	bool runs_program;		/* options end at the first operand */
	/* Optional: for a command whose program need not be its first operand. */
	bool (*is_program)(const char *operand);
	/* Its groups, besides the two that every command has. */
	const struct option_group *groups[MAX_GROUPS];
	struct example examples[MAX_EXAMPLES];
	int (*run)(const struct invocation *invocation); /* returns the exit status */
};

/* Both end with NULL. */
extern const struct command *const commands[];
const struct option_group *command_group(const struct command *command, size_t index);

const struct command *command_named(const char *name);

/* A parsed command line. */
struct invocation {
	const struct command *command; /* NULL if none was named or implied */
	char **operands;	       /* ends with NULL */
	size_t operand_count;
	char **argv; /* as tracer received it */
	void *group_values[MAX_GROUPS + 2];
	text_list option_words; /* every option with its value, in one spelling, from files too */
	const char *named_program; /* after a reader, as in uftrace's scripts; or NULL */
	struct buffer ignored;	   /* words that have no effect on this command */
};

bool invocation_parse(struct invocation *invocation, char **argv, struct error *error);

/* The struct that `group` filled, or NULL if the command does not have the group. */
const void *invocation_options(const struct invocation *invocation,
			       const struct option_group *group);

/* Prints "tracer: ..." on stderr, as one line that is safe for a terminal. */
void command_say(const char *format, ...) PRINTF_LIKE(1, 2);

/* Says the error and returns the exit status for it. */
int command_fail(const struct error *error);
