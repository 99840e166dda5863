/* Says what a supervisor and the program itself can see of its process, then obeys its argument. */
#include <errno.h>
#include <signal.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/prctl.h>
#include <sys/wait.h>
#include <unistd.h>

static volatile int sum;

static void work(int number)
{
	sum += number;
}

int main(int argc, char **argv)
{
	const char *order = argc > 1 ? argv[1] : "0";
	int is_subreaper = 0;
	sigset_t pending;

	prctl(PR_GET_CHILD_SUBREAPER, &is_subreaper);
	sigpending(&pending);
	printf("pid %d\n", getpid());
	printf("children %d, SIGCHLD %d, subreaper %d, next file %d\n",
	       waitpid(-1, NULL, WNOHANG | __WALL) >= 0 || errno != ECHILD,
	       sigismember(&pending, SIGCHLD), is_subreaper, dup(0));
	fflush(stdout);
	if (!strcmp(order, "close")) {
		closefrom(STDOUT_FILENO);
	} else if (!strcmp(order, "daemon") && fork() > 0) {
		return 0;
	} else if (!strcmp(order, "exec")) {
		if (fork() == 0)
			execl(argv[0], argv[0], "0", NULL);
		wait(NULL);
	}
	if (!strcmp(order, "close") || !strcmp(order, "daemon") || !strcmp(order, "wait"))
		getchar();
	for (int i = 0; i < 200000; i++)
		work(i);
	return atoi(order);
}
