/* Finding a command and its options, and speaking for it. */
#include "cmds/command.h"

#include <stdarg.h>
#include <stdio.h>

#include "cmds/common_options.h"
#include "cmds/uftrace_habits.h"
#include "utils/base/escape.h"

const struct command *command_named(const char *name)
{
	for (const struct command *const *command = commands; *command; command++)
		if (!strcmp((*command)->name, name))
			return *command;
	return NULL;
}

const struct option_group *command_group(const struct command *command, size_t index)
{
	size_t own = 0;

	while (command && own < MAX_GROUPS && command->groups[own])
		own++;
	if (index < own)
		return command->groups[index];
	if (index == own)
		return &common_group;
	return index == own + 1 ? &needless_group : NULL;
}

const void *invocation_options(const struct invocation *invocation,
			       const struct option_group *group)
{
	for (size_t i = 0; command_group(invocation->command, i); i++)
		if (command_group(invocation->command, i) == group)
			return invocation->group_values[i];
	return NULL;
}

void command_say(const char *format, ...)
{
	struct buffer line = { 0 };
	char *message = NULL;
	va_list arguments;

	va_start(arguments, format);
	if (vasprintf(&message, format, arguments) < 0)
		message = NULL;
	va_end(arguments);
	buffer_printf(&line, "tracer: ");
	buffer_add_printable(&line, message ? message : format);
	buffer_printf(&line, "\n");
	/* One write: a newer glibc's fprintf makes several, which the program's can part. */
	fputs(buffer_text(&line), stderr);
	buffer_free(&line);
	free(message);
}

int command_fail(const struct error *error)
{
	command_say("%s", error->message);
	return EXIT_FAILURE;
}
