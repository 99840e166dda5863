/*
 * Of several -gcflags only the last that matches a package counts for it. So each of the user's own
 * packages gets one more, which repeats the one that would have counted.
 */
#include "cmds/go_flags.h"

#include <fcntl.h>
#include <spawn.h>
#include <stdio.h>
#include <sys/wait.h>
#include <unistd.h>

#include "utils/base/buffer.h"
#include "utils/base/text.h"
#include "utils/base/text_set.h"

/* Two bare -l would turn inlining on again. */
#define COMPILER_FLAGS "-l=1 -dwarf=true"
#define LINKER_FLAGS "-s=0 -w=0"

/*
 * Prints "+" and the path of each package on the command line, and "-" and that of each other one
 * in the user's modules. With the package under test go builds variants, whose paths have a space.
 */
#define OWN_PACKAGES                                                                               \
	"{{if not .DepOnly}}+{{.ImportPath}}{{else if .Module}}"                                   \
	"{{if or .Module.Main (and .Module.Replace (not .Module.Replace.Version))}}"               \
	"-{{.ImportPath}}{{end}}{{end}}"

/* What it prints. If it fails, the real command is left to say why. */
static void ask_go(const struct go_words *given, text_list *words, struct buffer *answer)
{
	posix_spawn_file_actions_t actions;
	int ends[2];
	pid_t pid;

	vector_insert(words, 0, "go");
	if (given->directory) {
		vector_insert(words, 1, given->directory);
		vector_insert(words, 1, "-C");
	}
	vector_push(words, NULL);
	if (pipe2(ends, O_CLOEXEC) == 0) {
		posix_spawn_file_actions_init(&actions);
		posix_spawn_file_actions_adddup2(&actions, ends[1], STDOUT_FILENO);
		posix_spawn_file_actions_addopen(&actions, STDERR_FILENO, "/dev/null", O_WRONLY, 0);

		bool is_started =
			!posix_spawnp(&pid, "go", &actions, NULL, (char **)words->items, environ);

		close(ends[1]);
		for (ssize_t got; (got = read(ends[0], buffer_room(answer, BUFSIZ), BUFSIZ)) > 0;)
			answer->size += (size_t)got;
		close(ends[0]);
		if (is_started)
			waitpid(pid, NULL, 0);
		posix_spawn_file_actions_destroy(&actions);
	}
	vector_free(words);
}

static void list_packages(const struct go_words *given, const text_list *flags,
			  const text_list *patterns, struct buffer *lines)
{
	const text_list *parts[] = { flags, &given->loading_flags, patterns };
	text_list words = { 0 };

	vector_push(&words, "list");
	vector_push(&words, "-e");
	for (size_t i = 0; i < COUNT_OF(parts); i++)
		vector_for_each(word, parts[i])
			vector_push(&words, *word);
	ask_go(given, &words, lines);
}

struct own_packages {
	struct text_set paths;
	VECTOR(bool) are_named; /* on the command line */
	text_list users_flags;	/* that count for each */
};

static void find_own_packages(const struct go_words *given, struct own_packages *own)
{
	const char *flags[] = { "-deps", "-f", OWN_PACKAGES, "-test" };
	struct buffer lines = { 0 };

	list_packages(given, &(text_list){ flags, 3 + !strcmp(given->verb, "test"), 0 },
		      &given->packages, &lines);
	for (char *rest = buffer_text(&lines), *line; (line = strsep(&rest, "\n"));) {
		if (!*line || ends_with(line, ".test"))
			continue;
		*strchrnul(line, ' ') = 0;
		if (text_set_add(&own->paths, line + 1) > own->are_named.count) {
			vector_push(&own->are_named, *line == '+');
			vector_push(&own->users_flags, "");
		}
	}
	buffer_free(&lines);
}

/* The value is "FLAGS", or "PATTERN=FLAGS". */
static void apply_users_flags(const struct go_words *given, const char *value,
			      struct own_packages *own)
{
	value += strspn(value, " ");

	const char *equals = *value == '-' ? NULL : strchr(value, '=');
	const char *pattern = xstrndup(value, equals ? (size_t)(equals - value) : 0);
	bool is_for_all = !strcmp(pattern, "all");
	struct buffer lines = { 0 };

	for (size_t i = 0; i < own->users_flags.count; i++)
		if (is_for_all || (!equals && own->are_named.items[i]))
			own->users_flags.items[i] = equals ? equals + 1 : value;
	if (equals && !is_for_all)
		list_packages(given, &(text_list){ 0 }, &(text_list){ &pattern, 1, 0 }, &lines);
	for (char *rest = buffer_text(&lines), *line; equals && (line = strsep(&rest, "\n"));)
		if (own->users_flags.count && text_set_find(&own->paths, line))
			own->users_flags.items[text_set_find(&own->paths, line) - 1] = equals + 1;
	buffer_free(&lines);
	free((char *)pattern);
}

static void add_compiler_flags(const struct go_words *given, const text_list *values,
			       text_list *words)
{
	struct own_packages own = { 0 };
	const char *for_named = "";

	find_own_packages(given, &own);
	vector_for_each(value, values) {
		vector_push(words, xasprintf("-gcflags=%s", *value));
		apply_users_flags(given, *value, &own);
		for_named = **value == '-' ? *value : for_named;
	}
	/* go list does not take PACKAGE@VERSION. */
	if (!own.users_flags.count)
		vector_push(words, xasprintf("-gcflags=%s " COMPILER_FLAGS, for_named));
	for (uint32_t i = 0; i < own.users_flags.count; i++)
		vector_push(words,
			    xasprintf("-gcflags=%s=%s " COMPILER_FLAGS,
				      text_set_text(&own.paths, i + 1), own.users_flags.items[i]));
	text_set_free(&own.paths);
	vector_free(&own.are_named);
	vector_free(&own.users_flags);
}

void go_flags_add(const struct go_words *given, text_list *words)
{
	struct buffer setting = { 0 };
	text_list question = { 0 }, usual_words = { 0 };
	struct go_words usual;

	vector_push(&question, "env");
	vector_push(&question, "GOFLAGS");
	ask_go(given, &question, &setting);
	vector_push(&usual_words, given->verb);
	go_split_quoted(buffer_text(&setting), &usual_words);
	vector_push(&usual_words, NULL);
	go_words_parse(&usual, (char *const *)usual_words.items);
	vector_for_each(value, &given->compiler_flags)
		vector_push(&usual.compiler_flags, *value);
	vector_for_each(value, &given->linker_flags)
		vector_push(&usual.linker_flags, *value);
	add_compiler_flags(given, &usual.compiler_flags, words);
	vector_push(words, xstrdup("-ldflags=all=" LINKER_FLAGS));
	vector_for_each(value, &usual.linker_flags)
		vector_push(words, xasprintf("-ldflags=%s " LINKER_FLAGS, *value));
	go_words_free(&usual);
	vector_free(&usual_words);
	buffer_free(&setting);
}
