/*
 * Turns the command line into an invocation. Options may come before the command is known, so
 * they are first only collected, and stored once it is.
 */
#include <unistd.h>

#include "cmds/common_options.h"
#include "cmds/option_file.h"
#include "cmds/uftrace_habits.h"
#include "cmds/uftrace_only.h"
#include "utils/base/near.h"
#include "utils/recording/install/launch.h"

enum {
	MAX_OPTION_FILES = 64,
	MAX_NAME_LENGTH = 63
};

/* An option as it was written: by name or, where that is empty, by letter. */
struct given_option {
	char name[MAX_NAME_LENGTH + 1];
	char letter;
	const char *value;
};

struct parser {
	word_list unread; /* last word first, so that an option file can be pushed in front */
	word_list operands;
	VECTOR(struct given_option) given;
	const struct command *command;
	const char *named_program;
	struct buffer ignored;
	unsigned option_files;
	struct error *error;
};

static const struct option_spec *find_option(const struct command *command,
					     const struct given_option *given, size_t *group_index)
{
	const struct option_group *group;

	for (*group_index = 0; (group = command_group(command, *group_index)); ++*group_index)
		for (const struct option_spec *option = group->options;
		     option < group->options + group->count; option++)
			if (given->letter ? option->letter == given->letter
					  : !strcmp(option->name, given->name))
				return option;
	return NULL;
}

/* Prefers `command`, which may be NULL. */
static const struct option_spec *find_option_anywhere(const struct command *command,
						      const struct given_option *given)
{
	size_t group;
	const struct option_spec *option = find_option(command, given, &group);

	for (size_t i = 0; !option && commands[i]; i++)
		option = find_option(commands[i], given, &group);
	return option;
}

static void add_spelling(struct buffer *text, const struct given_option *given)
{
	if (given->letter)
		buffer_printf(text, "-%c", given->letter);
	else
		buffer_printf(text, "--%s", given->name);
}

static bool reject(struct parser *parser, const struct given_option *given, const char *why)
{
	struct buffer spelling = { 0 };

	add_spelling(&spelling, given);
	error_set(parser->error, "%s%s", buffer_text(&spelling), why);
	buffer_free(&spelling);
	return false;
}

static void suggest_options(const struct command *command, const char *name, struct buffer *text)
{
	struct near_names near = { .wanted = name };
	const struct option_group *group;

	for (size_t i = 0; (group = command_group(command, i)); i++)
		for (size_t j = 0; j < group->count; j++)
			near_names_offer(&near, group->options[j].name);
	near_names_suggest(&near, "--", text);
	if (!near.count)
		buffer_printf(text, "; see 'tracer %s%s--help'", command ? command->name : "",
			      command ? " " : "");
}

/* For an option that the command does not have. */
static bool reject_unknown(struct parser *parser, const struct given_option *given)
{
	const struct uftrace_feature *lacking =
		uftrace_only_option(given->letter ? NULL : given->name, given->letter);
	struct buffer why = { 0 };
	size_t group;

	for (size_t i = 0; commands[i]; i++)
		if (find_option(commands[i], given, &group))
			buffer_printf(&why, "%s%s", why.size ? ", " : " is an option of ",
				      commands[i]->name);
	if (why.size && parser->command) {
		buffer_printf(&why, ", not of %s", parser->command->name);
	} else if (why.size) {
		buffer_add_text(&why, "; name a command");
	} else if (lacking) {
		if (given->letter)
			buffer_printf(&why, " (--%s)", lacking->name);
		buffer_printf(&why, " is a uftrace option that tracer lacks: %s", lacking->advice);
	} else {
		buffer_add_text(&why, " is not an option");
		suggest_options(parser->command, given->name, &why);
	}
	reject(parser, given, buffer_text(&why));
	buffer_free(&why);
	return false;
}

static char *next_word(struct parser *parser)
{
	return parser->unread.count ? parser->unread.items[--parser->unread.count] : NULL;
}

static void unread_words(struct parser *parser, char *const *words, size_t count)
{
	while (count)
		vector_push(&parser->unread, words[--count]);
}

static bool insert_option_file(struct parser *parser, const char *path)
{
	/* Never freed: options point into the words until the process ends. */
	static word_list words;
	size_t first = words.count;

	if (++parser->option_files > MAX_OPTION_FILES)
		return fail(parser->error, "more than %d option files; does %s name itself?",
			    MAX_OPTION_FILES, path);
	if (!option_file_read(path, &words, parser->error))
		return false;
	if (words.count > first)
		unread_words(parser, words.items + first, words.count - first);
	return true;
}

/* `given->value` is what was attached to the option, if anything. */
static bool collect(struct parser *parser, const struct option_spec *option,
		    struct given_option *given)
{
	if (!option)
		return reject_unknown(parser, given);
	if (!option->value_name && given->value)
		return reject(parser, given, " takes no value");
	if (option->value_name && !given->value)
		given->value = next_word(parser);
	if (option->value_name && !given->value)
		return reject(parser, given, " needs a value");
	if (!option->store)
		return insert_option_file(parser, given->value);
	vector_push(&parser->given, *given);
	return true;
}

static bool read_long_option(struct parser *parser, const char *word)
{
	const char *end = strchrnul(word, '=');
	struct given_option given = { .value = *end ? end + 1 : NULL };

	memcpy(given.name, word, MIN((size_t)(end - word), MAX_NAME_LENGTH));
	return collect(parser, find_option_anywhere(parser->command, &given), &given);
}

static bool read_short_options(struct parser *parser, const char *letters)
{
	for (; *letters; letters++) {
		struct given_option given = { .letter = *letters };
		const struct option_spec *option = find_option_anywhere(parser->command, &given);

		if (option && option->value_name) {
			given.value = letters[1] ? letters + 1 : NULL;
			return collect(parser, option, &given);
		}
		if (!collect(parser, option, &given))
			return false;
	}
	return true;
}

/* A word that names no program, but nearly a command, was meant as one. */
static bool is_mistyped_command(const char *word, struct error *error)
{
	struct near_names near = { .wanted = word };
	struct buffer advice = { 0 };

	for (size_t i = 0; commands[i] && !strpbrk(word, "/."); i++)
		near_names_offer(&near, commands[i]->name);
	if (!near.count)
		return false;

	char *program = find_program(word, error);
	bool is_mistyped = !program && access(word, F_OK);

	near_names_suggest(&near, "", &advice);
	error_set(error, "%s is neither a command nor a program%s", word, buffer_text(&advice));
	buffer_free(&advice);
	free(program);
	return is_mistyped;
}

/* What follows a program is its own. A word there that looks like ours is worth a remark. */
static void skip_program(struct parser *parser, const char *program)
{
	parser->named_program = program;
	for (const char *word; (word = next_word(parser));)
		if (word[0] == '-' && !parser->ignored.size)
			buffer_printf(&parser->ignored, "what follows %s, such as %s", program,
				      word);
}

/* The first word that is no option names the command, or else the default command's program. */
static bool read_operand(struct parser *parser, char *word, bool may_be_command)
{
	if (!parser->command && may_be_command) {
		const struct uftrace_feature *lacking = uftrace_only_command(word);

		parser->command = command_named(word);
		if (parser->command)
			return true;
		if (lacking)
			return fail(parser->error, "%s is a uftrace command that tracer lacks: %s",
				    word, lacking->advice);
		if (is_mistyped_command(word, parser->error))
			return false;
	}
	if (!parser->command)
		parser->command = command_named(DEFAULT_COMMAND);
	if (parser->operands.count == (size_t)parser->command->max_operands &&
	    uftrace_ignores_operand(parser->command, word))
		skip_program(parser, word);
	else
		vector_push(&parser->operands, word);
	return true;
}

/* Whether the last operand is a program, to which all further words belong. */
static bool has_reached_program(const struct parser *parser)
{
	const struct command *command = parser->command;

	if (!parser->operands.count || !command->runs_program)
		return false;
	vector_for_each(given, &parser->given)
		if (given->letter == 'p' || !strcmp(given->name, "pid"))
			return false;
	return !command->is_program || command->is_program(*vector_last(&parser->operands));
}

/* All further words are the go command's. */
static bool has_reached_go(const struct parser *parser)
{
	return parser->given.count && !strcmp(vector_last(&parser->given)->name, "go");
}

static bool read_words(struct parser *parser)
{
	bool options_ended = false, ok = true;
	char *word;

	while (ok && (word = next_word(parser))) {
		if (options_ended || word[0] != '-' || !word[1])
			ok = read_operand(parser, word, !options_ended);
		else if (!strcmp(word, "--"))
			options_ended = true;
		else if (word[1] == '-')
			ok = read_long_option(parser, word + 2);
		else
			ok = read_short_options(parser, word + 1);
		if (ok && !options_ended && has_reached_go(parser) && !parser->command)
			parser->command = command_named(DEFAULT_COMMAND);
		options_ended =
			options_ended || has_reached_go(parser) || has_reached_program(parser);
	}
	return ok;
}

static bool store_value(struct parser *parser, const struct given_option *given,
			const struct option_spec *option, void *values)
{
	struct error cause;

	if (!option->value_name != !given->value)
		return reject(parser, given,
			      " means something else here; put it after the command");
	if (option->store(option, given->value, (char *)values + option->offset, &cause))
		return true;

	char *why = xasprintf(": %s", cause.message);

	reject(parser, given, why);
	free(why);
	return false;
}

/* For an option that is another command's. */
static bool ignore_or_reject(struct parser *parser, const struct given_option *given)
{
	enum stray_option outcome =
		uftrace_stray_option(parser->command, find_option_anywhere(NULL, given)->name);

	if (outcome == STRAY_REFUSED)
		return reject_unknown(parser, given);
	if (outcome == STRAY_IGNORED) {
		buffer_add_text(&parser->ignored, parser->ignored.size ? ", " : "");
		add_spelling(&parser->ignored, given);
	}
	return true;
}

static bool store_option(struct parser *parser, const struct given_option *given,
			 struct invocation *invocation)
{
	size_t group;
	const struct option_spec *option = find_option(parser->command, given, &group);

	if (option)
		vector_push(&invocation->option_words,
			    xasprintf("--%s%s%s", option->name, given->value ? "=" : "",
				      given->value ? given->value : ""));
	return option ? store_value(parser, given, option, invocation->group_values[group])
		      : ignore_or_reject(parser, given);
}

static bool store_options(struct parser *parser, struct invocation *invocation)
{
	const struct option_group *group;

	for (size_t i = 0; (group = command_group(parser->command, i)); i++)
		invocation->group_values[i] = group->defaults
						      ? xmemdup(group->defaults, group->size)
						      : xcalloc(1, group->size);
	vector_for_each(given, &parser->given)
		if (!store_option(parser, given, invocation))
			return false;
	return true;
}

static bool check_operands(const struct invocation *invocation, struct error *error)
{
	const struct command *command = invocation->command;
	const struct common_options *common = common_options(invocation);

	if (!command || common->help || common->version || common->list_event)
		return true;
	if (invocation->operand_count < (size_t)command->min_operands)
		return fail(error, "%s needs %s; see 'tracer %s --help'", command->name,
			    command->operands, command->name);
	if (command->max_operands != ANY_NUMBER &&
	    invocation->operand_count > (size_t)command->max_operands)
		return fail(error, "%s does not expect '%s'; see 'tracer %s --help'", command->name,
			    invocation->operands[command->max_operands], command->name);
	return true;
}

bool invocation_parse(struct invocation *invocation, char **argv, struct error *error)
{
	struct parser parser = { .error = error };
	size_t count = 0;

	while (argv[count])
		count++;
	if (count)
		unread_words(&parser, argv + 1, count - 1);

	bool ok = read_words(&parser);

	*invocation = (struct invocation){ .command = parser.command,
					   .operand_count = parser.operands.count,
					   .argv = argv,
					   .named_program = parser.named_program };
	vector_push(&parser.operands, NULL);
	invocation->operands = parser.operands.items;
	ok = ok && store_options(&parser, invocation) && check_operands(invocation, error);
	invocation->ignored = parser.ignored;
	vector_free(&parser.unread);
	vector_free(&parser.given);
	return ok;
}
