/* Help, written from the command and option tables. */
#include "cmds/help.h"

#include "utils/base/buffer.h"

enum {
	PAGE_WIDTH = 80,
	HELP_COLUMN = 30
};

const struct command overview = {
	.summary = "function-graph tracer for Go, C and C++ programs",
	.operands = "[PROGRAM [ARG...]]",
	.description = "Records every call of a Go, C or C++ program, with its times, values and waits, and shows them.",
	.examples = {
		{ "tracer ./prog", "run a program and show its calls" },
		{ "tracer record ./prog && tracer report", "save a trace and total it by function" },
		{ "tracer replay --help", "see a command's options and examples" },
	},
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

char *command_usage(const struct command *command)
{
	const char *operands = (command ? command : &overview)->operands;

	return xasprintf("tracer %s [OPTION...]%s%s", command ? command->name : "[COMMAND]",
			 operands ? " " : "", operands ? operands : "");
}

char *option_synopsis(const struct option_spec *option)
{
	struct buffer text = { 0 };

	if (option->letter)
		buffer_printf(&text, "-%c, ", option->letter);
	buffer_printf(&text, "--%s", option->name);
	if (option->choices)
		for (size_t i = 0; option->choices[i]; i++)
			buffer_printf(&text, "%c%s", i ? '|' : ' ', option->choices[i]);
	else if (option->value_name)
		buffer_printf(&text, " %s", option->value_name);
	return buffer_text(&text);
}

static void print_option(FILE *stream, const struct option_spec *option)
{
	char *synopsis = option_synopsis(option);
	int column = fprintf(stream, "%*s%s", option->letter ? 2 : 6, "", synopsis);

	free(synopsis);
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
		if (group->title)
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

void help_print(const struct command *command, FILE *stream)
{
	const struct command *about = command ? command : &overview;
	char *usage = command_usage(command);

	fprintf(stream, "Usage: %s\n\n", usage);
	free(usage);
	print_wrapped(stream, about->description, 0);
	if (!command) {
		fputs("\nCommands:\n", stream);
		for (size_t i = 0; commands[i]; i++)
			fprintf(stream, "  %-12s%s\n", commands[i]->name, commands[i]->summary);
	}
	print_examples(stream, about->examples);
	print_groups(stream, command);
}

/* ---- tracer help ---- */

enum help_form {
	FORM_TEXT,
	FORM_MANUAL,
	FORM_BASH,
	FORM_ZSH,
	FORM_NAMES
};

#define FORM(long_name, form) .name = (long_name), .store = store_constant, .constant = (form)

static const struct option_spec options[] = {
	{ FORM("man", FORM_MANUAL), .help = "as a man page" },
	{ FORM("bash", FORM_BASH), .help = "the completion script for bash" },
	{ FORM("zsh", FORM_ZSH), .help = "the completion script for zsh" },
	{ FORM("names", FORM_NAMES), .help = "only the names of the commands" },
};

static const struct option_group help_group = { OPTION_GROUP("Forms", options, enum help_form) };

static int run_help(const struct invocation *invocation)
{
	const enum help_form *form = invocation_options(invocation, &help_group);
	const char *name = invocation->operands[0];
	const struct command *command = name ? command_named(name) : NULL;

	if (name && !command) {
		command_say("%s is not a command; see 'tracer --help'", name);
		return EXIT_FAILURE;
	}
	switch (*form) {
	case FORM_TEXT:
		help_print(command, stdout);
		break;
	case FORM_MANUAL:
		manual_print(command, stdout);
		break;
	case FORM_BASH:
		completion_print_bash(stdout);
		break;
	case FORM_ZSH:
		completion_print_zsh(stdout);
		break;
	case FORM_NAMES:
		for (size_t i = 0; commands[i]; i++)
			puts(commands[i]->name);
		break;
	}
	return EXIT_SUCCESS;
}

const struct command help_command = {
	.name = "help",
	.summary = "describe a command",
	.operands = "[COMMAND]",
	.description = "Shows a command's options and examples, or lists the commands.",
	.max_operands = 1,
	.groups = { &help_group },
	.examples = {
		{ "tracer help replay", "the same as 'tracer replay --help'" },
		{ "tracer help --man report | man -l -", "a man page, without installing" },
	},
	.run = run_help,
};
