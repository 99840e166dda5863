/*
 * Does what each argument says. A number raises that signal, "wait" waits for a line, "step" makes
 * a call, "handle N", "once N", "ignore N" and "default N" set an action, and "fork", "vfork" and
 * "exec" go on in another process or program.
 */
#include <signal.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/wait.h>
#include <unistd.h>

static volatile sig_atomic_t handled;

static void on_signal(int number, siginfo_t *info, void *context)
{
	handled += info->si_signo == number && context;
}

static void step(int number)
{
	printf("step %d\n", number);
}

static void set_action(int number, struct sigaction action)
{
	struct sigaction old;

	sigaction(number, &action, &old);
	printf("was %s\n", old.sa_handler == SIG_DFL	   ? "default"
			   : old.sa_handler == SIG_IGN	   ? "ignored"
			   : old.sa_sigaction == on_signal ? "handled"
							   : "unknown");
}

static void wait_for_line(void)
{
	char line[16];

	printf("%d\n", getpid());
	if (!fgets(line, sizeof(line), stdin))
		exit(EXIT_FAILURE);
}

/* As a child does that is about to exec. */
static void reset_in_vfork_child(int number)
{
	if (vfork() == 0) {
		signal(number, SIG_DFL);
		_exit(0);
	}
	wait(NULL);
}

int main(int argc, char **argv)
{
	struct sigaction handler = { .sa_sigaction = on_signal,
				     .sa_flags = SA_SIGINFO | SA_RESTART };
	struct sigaction once = { .sa_sigaction = on_signal,
				  .sa_flags = SA_SIGINFO | SA_RESETHAND };
	int status = 0;

	setvbuf(stdout, NULL, _IONBF, 0);
	for (int i = 1; i < argc; i++) {
		const char *word = argv[i];

		if (!strcmp(word, "step")) {
			step(i);
		} else if (!strcmp(word, "wait")) {
			wait_for_line();
		} else if (!strcmp(word, "handle")) {
			set_action(atoi(argv[++i]), handler);
		} else if (!strcmp(word, "once")) {
			set_action(atoi(argv[++i]), once);
		} else if (!strcmp(word, "ignore")) {
			set_action(atoi(argv[++i]), (struct sigaction){ .sa_handler = SIG_IGN });
		} else if (!strcmp(word, "default")) {
			set_action(atoi(argv[++i]), (struct sigaction){ .sa_handler = SIG_DFL });
		} else if (!strcmp(word, "vfork")) {
			reset_in_vfork_child(atoi(argv[++i]));
		} else if (!strcmp(word, "fork")) {
			if (fork() > 0)
				return wait(&status) < 0 || status;
		} else if (!strcmp(word, "exec")) {
			argv[i] = argv[0];
			execv(argv[0], argv + i);
		} else {
			raise(atoi(word));
		}
	}
	printf("handled %d\n", handled);
	return 0;
}
