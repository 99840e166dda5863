/* Runs the user's pager. */
#include "utils/show/text/pager.h"

#include <errno.h>
#include <fcntl.h>
#include <signal.h>
#include <spawn.h>
#include <stdlib.h>
#include <string.h>
#include <sys/wait.h>
#include <unistd.h>

static pid_t spawn_reading(int input, const char *command)
{
	/* A plain name is run directly, so a missing pager is noticed before output is lost. */
	const char *const direct[] = { command, NULL };
	const char *const by_shell[] = { "/bin/sh", "-c", command, NULL };
	const char *const *argv = strpbrk(command, " \t|&;<>()$`\\\"'*?~=") ? by_shell : direct;
	posix_spawn_file_actions_t actions;
	pid_t pager;

	posix_spawn_file_actions_init(&actions);
	posix_spawn_file_actions_adddup2(&actions, input, STDIN_FILENO);
	if (posix_spawnp(&pager, argv[0], &actions, NULL, (char *const *)argv, environ))
		pager = 0;
	posix_spawn_file_actions_destroy(&actions);
	return pager;
}

pid_t pager_start(int *descriptor)
{
	const char *command = getenv("PAGER");
	int ends[2];

	if ((command && !*command) || pipe2(ends, O_CLOEXEC))
		return 0;
	/* Quit if it fits on one screen, pass colours, and leave the text there. */
	setenv("LESS", "FRX", 0);

	pid_t pager = spawn_reading(ends[0], command ? command : "less");

	close(ends[0]);
	if (!pager) {
		close(ends[1]);
		return 0;
	}
	/* Ctrl-C is the pager's: dying before it would leave two programs reading the terminal. */
	signal(SIGINT, SIG_IGN);
	*descriptor = ends[1];
	return pager;
}

void pager_finish(pid_t pager, int descriptor)
{
	close(descriptor);
	while (waitpid(pager, NULL, 0) < 0 && errno == EINTR)
		continue;
	signal(SIGINT, SIG_DFL);
}
