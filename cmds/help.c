/* Help, written from the command and option tables. */
#include "cmds/help.h"

#include "utils/base/buffer.h"

enum {
	PAGE_WIDTH = 80,
	HELP_COLUMN = 30
};

/* Continues a line that has reached `indent`, and ends it. */
static void print_wrapped(FILE *stream, const char *text, int indent)
{
	int column = indent;

	while (*text) {
		int length = (int)strcspn(text, " \n");

		if (column > indent && column + 1 + length > PAGE_WIDTH)
			column = fprintf(stream, "\n%*s", indent, "") - 1;
		column += fprintf(stream, "%s%.*s", column > indent ? " " : "", length, text);
		text += length;
		if (*text == '\n')
			column = fprintf(stream, "\n\n%*s", indent, "") - 2;
		text += *text != 0;
	}
	fputc('\n', stream);
}

static void print_option(FILE *stream, const struct option_spec *option)
{
	int column = option->letter ? fprintf(stream, "  -%c, --%s", option->letter, option->name)
				    : fprintf(stream, "      --%s", option->name);

	if (option->choices)
		for (size_t i = 0; option->choices[i]; i++)
			column += fprintf(stream, "%c%s", i ? '|' : ' ', option->choices[i]);
	else if (option->value_name)
		column += fprintf(stream, " %s", option->value_name);
	if (column + 2 > HELP_COLUMN) {
		fputc('\n', stream);
		column = 0;
	}
	fprintf(stream, "%*s", HELP_COLUMN - column, "");
	print_wrapped(stream, option->help, HELP_COLUMN);
}

static void print_groups(FILE *stream, const struct command *command)
{
	const struct option_group *group;

	for (size_t i = 0; (group = command_group(command, i)); i++) {
		fprintf(stream, "\n%s:\n", group->title);
		for (size_t j = 0; j < group->count; j++)
			if (group->options[j].help)
				print_option(stream, &group->options[j]);
	}
}

static void print_examples(FILE *stream, const struct example examples[MAX_EXAMPLES])
{
	fputs("\nExamples:\n", stream);
	for (size_t i = 0; i < MAX_EXAMPLES && examples[i].line; i++) {
		fprintf(stream, "  %s\n      ", examples[i].line);
		print_wrapped(stream, examples[i].purpose, 6);
	}
}

static void print_overview(FILE *stream)
{
	static const struct example examples[MAX_EXAMPLES] = {
		{ "tracer ./prog", "run a program and show its calls" },
		{ "tracer record ./prog && tracer report",
		  "save a trace and total it by function" },
		{ "tracer replay --help", "see a command's options and examples" },
	};

	fputs("Usage: tracer [COMMAND] [OPTION...] [PROGRAM [ARG...]]\n\n"
	      "A function-graph tracer for Go, C and C++ programs.\n\nCommands:\n",
	      stream);
	for (size_t i = 0; commands[i]; i++)
		fprintf(stream, "  %-12s%s\n", commands[i]->name, commands[i]->summary);
	print_examples(stream, examples);
	print_groups(stream, NULL);
}

void help_print(const struct command *command, FILE *stream)
{
	if (!command) {
		print_overview(stream);
		return;
	}
	fprintf(stream, "Usage: tracer %s [OPTION...]%s%s\n\n", command->name,
		command->operands ? " " : "", command->operands ? command->operands : "");
	print_wrapped(stream, command->description, 0);
	print_examples(stream, command->examples);
	print_groups(stream, command);
}

static int run_help(const struct invocation *invocation)
{
	const char *name = invocation->operands[0];

	if (name && !command_named(name)) {
		command_say("%s is not a command; see 'tracer --help'", name);
		return EXIT_FAILURE;
	}
	help_print(name ? command_named(name) : NULL, stdout);
	return EXIT_SUCCESS;
}

const struct command help_command = {
	.name = "help",
	.summary = "describe a command",
	.operands = "[COMMAND]",
	.description = "Shows a command's options and examples, or lists the commands.",
	.max_operands = 1,
	.examples = { { "tracer help replay", "the same as 'tracer replay --help'" } },
	.run = run_help,
};
