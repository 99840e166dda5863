/* Shell completion, written from the command and option tables. */
#include <string.h>

#include "cmds/help.h"

typedef void option_printer(FILE *stream, const struct option_spec *option);

static void print_each_option(FILE *stream, const struct command *command, option_printer *print)
{
	const struct option_group *group;

	for (size_t i = 0; (group = command_group(command, i)); i++)
		for (size_t j = 0; j < group->count; j++)
			if (group->options[j].help)
				print(stream, &group->options[j]);
}

static void print_choices(FILE *stream, const struct option_spec *option)
{
	for (size_t i = 0; option->choices[i]; i++)
		fprintf(stream, "%s%s", i ? " " : "", option->choices[i]);
}

/* ---- bash ---- */

static void print_bash_word(FILE *stream, const struct option_spec *option)
{
	fprintf(stream, " --%s", option->name);
}

static void print_bash_choices(FILE *stream, const struct option_spec *option)
{
	if (!option->choices)
		return;
	fprintf(stream, "\t\t[[ $previous == --%s ]] && choices='", option->name);
	print_choices(stream, option);
	fputs("'\n", stream);
}

static void print_bash_case(FILE *stream, const char *label, const struct command *command)
{
	fprintf(stream, "\t%s)\n\t\toptions='", label);
	print_each_option(stream, command, print_bash_word);
	fputs("'\n", stream);
	print_each_option(stream, command, print_bash_choices);
	fputs("\t\t;;\n", stream);
}

void completion_print_bash(FILE *stream)
{
	fputs("# shellcheck shell=bash\n_tracer() {\n\tlocal commands='", stream);
	for (size_t i = 0; commands[i]; i++)
		fprintf(stream, " %s", commands[i]->name);
	fputs(" '\n"
	      "\tlocal current=${COMP_WORDS[COMP_CWORD]} previous=${COMP_WORDS[COMP_CWORD - 1]}\n"
	      "\tlocal word command='' options choices=''\n"
	      "\tfor word in \"${COMP_WORDS[@]:1:COMP_CWORD-1}\"; do\n"
	      "\t\t[[ -z $command && $commands == *\" $word \"* ]] && command=$word\n"
	      "\tdone\n"
	      "\tcase $command in\n",
	      stream);
	for (size_t i = 0; commands[i]; i++)
		print_bash_case(stream, commands[i]->name, commands[i]);
	print_bash_case(stream, "*", command_named(DEFAULT_COMMAND));
	fputs("\tesac\n"
	      "\tif [[ $current == -* ]]; then\n"
	      "\t\tchoices=$options\n"
	      "\telif [[ -z $choices && (-z $command || $command == help) ]]; then\n"
	      "\t\tchoices=$commands\n"
	      "\tfi\n"
	      "\tmapfile -t COMPREPLY < <(compgen -W \"$choices\" -- \"$current\")\n"
	      "}\n"
	      "complete -o default -F _tracer tracer\n",
	      stream);
}

/* ---- zsh ---- */

/* Within single quotes, and within the brackets of a specification. */
static void print_zsh_text(FILE *stream, const char *text)
{
	for (; *text; text++)
		if (*text == '\'')
			fputs("'\\''", stream);
		else
			fprintf(stream, "%s%c", strchr("[]:\\", *text) ? "\\" : "", *text);
}

static void print_zsh_meaning(FILE *stream, const struct option_spec *option)
{
	fputc('[', stream);
	print_zsh_text(stream, option->help);
	fputc(']', stream);
	if (option->value_name) {
		fputc(':', stream);
		print_zsh_text(stream, option->value_name);
		fputc(':', stream);
	}
	if (option->choices) {
		fputc('(', stream);
		print_choices(stream, option);
		fputc(')', stream);
	} else if (option->value_name &&
		   (!strcmp(option->value_name, "DIR") || !strcmp(option->value_name, "FILE"))) {
		fputs("_files", stream);
	}
	fputs("' \\\n", stream);
}

static void print_zsh_option(FILE *stream, const struct option_spec *option)
{
	fprintf(stream, "\t\t'*--%s%s", option->name, option->value_name ? "=" : "");
	print_zsh_meaning(stream, option);
	if (!option->letter)
		return;
	fprintf(stream, "\t\t'*-%c%s", option->letter, option->value_name ? "+" : "");
	print_zsh_meaning(stream, option);
}

static void print_zsh_case(FILE *stream, const char *label, const struct command *command)
{
	fprintf(stream, "%s)\n\t_arguments -s -S \\\n", label);
	print_each_option(stream, command, print_zsh_option);
	fputs("\t\t'*:operand:_files'\n\t;;\n", stream);
}

void completion_print_zsh(FILE *stream)
{
	fputs("#compdef tracer\nlocal -a names=(\n", stream);
	for (size_t i = 0; commands[i]; i++) {
		fprintf(stream, "\t'%s:", commands[i]->name);
		print_zsh_text(stream, commands[i]->summary);
		fputs("'\n", stream);
	}
	fputs(")\n(( CURRENT == 2 )) && _describe command names\ncase $words[2] in\n", stream);
	for (size_t i = 0; commands[i]; i++)
		print_zsh_case(stream, commands[i]->name, commands[i]);
	print_zsh_case(stream, "*", command_named(DEFAULT_COMMAND));
	fputs("esac\n", stream);
}
