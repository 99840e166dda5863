/* Man pages, written from the command and option tables. */
#include "cmds/help.h"

static void print_escaped(FILE *stream, const char *text)
{
	static const char *const escapes[128] = {
		['-'] = "\\-",	 ['\\'] = "\\e",  ['\''] = "\\(aq",
		['~'] = "\\(ti", ['^'] = "\\(ha", ['\n'] = "\n.PP\n\\&",
	};

	/* So that a leading dot is no request. */
	fputs("\\&", stream);
	for (; *text; text++)
		if ((unsigned char)*text < COUNT_OF(escapes) && escapes[(size_t)*text])
			fputs(escapes[(size_t)*text], stream);
		else
			fputc(*text, stream);
}

static void print_item(FILE *stream, const char *term, const char *meaning)
{
	fputs(".TP\n\\fB", stream);
	print_escaped(stream, term);
	fputs("\\fR\n", stream);
	print_escaped(stream, meaning);
	fputc('\n', stream);
}

static void print_section(FILE *stream, const char *title, const char *text)
{
	fprintf(stream, ".SH %s\n", title);
	print_escaped(stream, text);
	fputc('\n', stream);
}

static void print_options(FILE *stream, const struct command *command)
{
	const struct option_group *group;

	fputs(".SH OPTIONS\n", stream);
	for (size_t i = 0; (group = command_group(command, i)); i++) {
		if (group->title)
			fprintf(stream, ".SS %s\n", group->title);
		for (size_t j = 0; j < group->count; j++) {
			char *synopsis = option_synopsis(&group->options[j]);

			if (group->options[j].help)
				print_item(stream, synopsis, group->options[j].help);
			free(synopsis);
		}
	}
}

void manual_print(const struct command *command, FILE *stream)
{
	const struct command *about = command ? command : &overview;
	char *page = xasprintf("tracer%s%s", command ? "-" : "", command ? command->name : "");
	char *name = xasprintf("%s - %s", page, about->summary), *usage = command_usage(command);

	fprintf(stream, ".TH %s 1 \"\" \"tracer " TRACER_VERSION "\"\n.nh\n.ad l\n", page);
	print_section(stream, "NAME", name);
	print_section(stream, "SYNOPSIS", usage);
	print_section(stream, "DESCRIPTION", about->description);
	if (!command) {
		fputs(".SH COMMANDS\nEach has a page of its own, such as "
		      "\\fBtracer\\-replay\\fR(1).\n",
		      stream);
		for (size_t i = 0; commands[i]; i++)
			print_item(stream, commands[i]->name, commands[i]->summary);
	}
	print_options(stream, command);
	fputs(".SH EXAMPLES\n", stream);
	for (size_t i = 0; i < MAX_EXAMPLES && about->examples[i].line; i++)
		print_item(stream, about->examples[i].line, about->examples[i].purpose);
	if (command)
		fputs(".SH SEE ALSO\n\\fBtracer\\fR(1)\n", stream);
	free(page);
	free(name);
	free(usage);
}
