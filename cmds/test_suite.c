/* Finds the go test that started tracer, and what it was asked to test. */
#include "cmds/test_suite.h"

#include <unistd.h>

#include "cmds/go_words.h"
#include "utils/base/text.h"
#include "utils/recording/process/proc.h"
#include "utils/trace/write/directory.h"

/* Such as sudo or a script, which -exec may put between the two. */
#define MOST_WRAPPERS 4

static bool tests_several_packages(struct buffer *line)
{
	text_list words = { 0 };
	struct go_words parsed;

	for (const char *word = buffer_text(line); word < (char *)line->bytes + line->size;
	     word += strlen(word) + 1)
		vector_push(&words, word);
	vector_push(&words, NULL);
	go_words_parse(&parsed, (char *const *)words.items + 1);

	bool is_so = !strcmp(parsed.verb, "test") && go_words_name_several_packages(&parsed);

	go_words_free(&parsed);
	vector_free(&words);
	return is_so;
}

/* 0 if there is none. */
static pid_t find_test_of_several(void)
{
	struct buffer line = { 0 };
	pid_t pid = getppid();
	bool is_go = false;

	for (int i = 0; !is_go && i <= MOST_WRAPPERS; i++) {
		pid = i ? (pid_t)status_number(pid, "PPid", 10) : pid;
		line.size = 0;
		is_go = read_proc_file(pid, "cmdline", &line) && line.size &&
			!strcmp(basename(buffer_text(&line)), "go");
	}
	pid = is_go && tests_several_packages(&line) ? pid : 0;
	buffer_free(&line);
	return pid;
}

/* Its id, and the clock tick at which it started. */
static char *name_run(pid_t go)
{
	const int fields_before_start = 20; /* counted from the name's end */
	struct buffer status = { 0 };
	const char *field =
		read_proc_file(go, "stat", &status) ? strrchr(buffer_text(&status), ')') : NULL;

	for (int i = 0; field && i < fields_before_start; i++)
		field = strchr(field + 1, ' ');

	char *name = xasprintf("%d %llu\n", go, field ? strtoull(field, NULL, 10) : 0);

	buffer_free(&status);
	return name;
}

/* A test runs in its package's folder. This is that, below the go command's, with - for /. */
static char *name_package(pid_t go)
{
	char *link = xasprintf("/proc/%d/cwd", go);
	char *top = realpath(link, NULL), *here = realpath(".", NULL);
	bool is_below = top && here && starts_with(here, top) && here[strlen(top)] == '/';
	const char *path = is_below ? here + strlen(top) : basename(here ? here : "");
	char *name = xstrdup(path[strspn(path, "/.")] ? path + strspn(path, "/.") : "test");

	for (char *slash = name; (slash = strchr(slash, '/'));)
		*slash = '-';
	free(link);
	free(top);
	free(here);
	return name;
}

bool test_suite_join(struct record_options *options, struct error *error)
{
	const char *directory = options->trace.directory;
	/* Any other lies in the package's own folder. */
	bool is_shared = directory[0] == '/' || strstr(directory, "../");
	pid_t go = is_shared && options->argv && ends_with(options->argv[0], ".test") &&
				   strstr(options->argv[0], "/go-build")
			   ? find_test_of_several()
			   : 0;

	if (!go)
		return true;

	char *run = name_run(go), *name = name_package(go);

	options->trace.directory = directory_join_suite(directory, run, name, error);
	free(run);
	free(name);
	return options->trace.directory;
}
