/* Runs the go command, with tracer's flags among the user's and tracer itself as its -exec. */
#include "cmds/go_command.h"

#include <errno.h>
#include <signal.h>
#include <sys/mman.h>
#include <sys/wait.h>
#include <unistd.h>

#include "cmds/go_flags.h"
#include "cmds/recording.h"
#include "utils/base/text.h"

#define NOT_FOUND_STATUS 127

static const struct option_spec options[] = {
	{ OPTION("go", 0, NULL, store_flag, struct go_options, runs_go),
	  "what follows is for the go command: run, test, build or install, without inlining in "
	  "your "
	  "own packages and with DWARF" },
	{ OPTION("go-into", 0, "DIR", store_text, struct go_options, into) },
};

const struct option_group go_group = { OPTION_GROUP("Go", options, struct go_options) };

const struct go_options *go_options(const struct invocation *invocation)
{
	return invocation_options(invocation, &go_group);
}

/* As an option file has it. */
static void add_quoted(struct buffer *text, const char *word)
{
	buffer_add_byte(text, '\'');
	for (; *word; word++)
		buffer_printf(text, *word == '\'' ? "'\"%c\"'" : "%c", *word);
	buffer_add_text(text, "'\n");
}

/* Tests run in their packages' folders. */
static void add_path_option(struct buffer *text, const char *name, const char *path)
{
	char *here = *path == '/' ? NULL : get_current_dir_name();
	char *word = xasprintf("%s%s%s%s", name, here ? here : "", here ? "/" : "", path);

	add_quoted(text, word);
	free(word);
	free(here);
}

/* -exec cannot quote every word, so the options are passed in a file that lasts as long as we do.
 */
static int write_options(const struct invocation *invocation, const char *directory)
{
	static const char *const paths[] = { "--libmcount-path=", "--library-path=",
					     "--with-syms=" };
	int file = memfd_create("options", MFD_CLOEXEC);
	struct buffer text = { 0 };

	vector_for_each(word, &invocation->option_words) {
		size_t kind = 0;

		while (kind < COUNT_OF(paths) && !starts_with(*word, paths[kind]))
			kind++;
		if (kind < COUNT_OF(paths))
			add_path_option(&text, paths[kind], *word + strlen(paths[kind]));
		else if (strcmp(*word, "--go") != 0)
			add_quoted(&text, *word);
	}
	add_path_option(&text, "--go-into=", directory);
	if (file >= 0 && write(file, text.bytes, text.size) != (ssize_t)text.size)
		file = -1;
	buffer_free(&text);
	return file;
}

static char *exec_flag(const struct invocation *invocation, const struct go_words *given,
		       const char *directory, struct error *error)
{
	char *self = realpath("/proc/self/exe", NULL);
	int file = self ? write_options(invocation, directory) : -1;
	char quote = self && strchr(self, '\'') ? '"' : '\'';
	char *flag = file < 0 ? NULL
			      : xasprintf("-exec=%s %c%s%c %s --opt-file /proc/%d/fd/%d --",
					  given->exec ? given->exec : "", quote, self, quote,
					  invocation->command->name, getpid(), file);

	if (!flag)
		error_set(error, "cannot hand tracer's options to the go command: %s",
			  strerror(errno));
	free(self);
	return flag;
}

/* A terminal's signals reach the go command by themselves. */
static int run_and_wait(char **words)
{
	sigset_t signals, before;
	int status = 0;

	sigemptyset(&signals);
	for (const int *number = (const int[]){ SIGCHLD, SIGHUP, SIGINT, SIGQUIT, SIGTERM, 0 };
	     *number; number++)
		sigaddset(&signals, *number);
	signal(SIGCHLD, SIG_DFL);
	sigprocmask(SIG_BLOCK, &signals, &before);

	pid_t go = fork();

	if (go <= 0) {
		sigprocmask(SIG_SETMASK, &before, NULL);
		if (!go)
			execvp(words[0], words);
		command_say("cannot run go: %s; install Go, and put it on PATH", strerror(errno));
		_exit(NOT_FOUND_STATUS);
	}
	while (waitpid(go, &status, WNOHANG) == 0) {
		siginfo_t sent;

		if (sigwaitinfo(&signals, &sent) > 0 && sent.si_signo != SIGCHLD &&
		    sent.si_code != SI_KERNEL)
			kill(go, sent.si_signo);
	}
	sigprocmask(SIG_SETMASK, &before, NULL);
	return shell_status(status);
}

static bool check(const struct invocation *invocation, const struct go_words *given,
		  struct error *error)
{
	static const char *const verbs[] = { "run", "test", "build", "install" };

	if (is_attaching(invocation))
		return fail(error, "give either -p PID or --go, not both");
	return IS_LISTED(given->verb, verbs) ||
	       fail(error, "--go takes run, test, build or install, as in: tracer --go run .");
}

/* Frees the words of `own_flags`. */
static int run_go(const struct go_words *given, text_list *own_flags)
{
	text_list words = { 0 };

	go_flags_add(given, own_flags);
	vector_push(&words, "go");
	if (given->directory) {
		vector_push(&words, "-C");
		vector_push(&words, given->directory);
	}
	vector_push(&words, given->verb);
	/* A cached result would run nothing. */
	if (!strcmp(given->verb, "test") && !given->has_count)
		vector_push(&words, "-count=1");
	vector_for_each(word, own_flags)
		vector_push(&words, *word);
	vector_for_each(word, &given->rest)
		vector_push(&words, *word);
	vector_push(&words, NULL);
	command_say("inlining is off in your own packages, so allocation counts may differ");

	int status = run_and_wait((char **)words.items);

	vector_for_each(word, own_flags)
		free((char *)*word);
	vector_free(&words);
	return status;
}

int go_command_run(const struct invocation *invocation, const char *directory)
{
	struct go_words given;
	text_list flags = { 0 };
	struct error error;

	go_words_parse(&given, invocation->operands);

	bool good = check(invocation, &given, &error);

	if (good && (!strcmp(given.verb, "run") || !strcmp(given.verb, "test"))) {
		vector_push(&flags, exec_flag(invocation, &given, directory, &error));
		good = flags.items[0];
	}

	int status = good ? run_go(&given, &flags) : command_fail(&error);

	vector_free(&flags);
	go_words_free(&given);
	return status;
}
