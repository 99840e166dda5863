// Prints what a process inherits, all of which must be the same traced and untraced.
#include <errno.h>
#include <fcntl.h>
#include <signal.h>
#include <stdio.h>
#include <sys/personality.h>
#include <sys/resource.h>
#include <sys/wait.h>
#include <unistd.h>

extern char **environ;

void show_signals(void)
{
	sigset_t blocked;

	sigprocmask(SIG_BLOCK, NULL, &blocked);
	for (int number = 1; number < 32; number++) {
		struct sigaction action;

		sigaction(number, NULL, &action);
		if (number != SIGPROF)
			printf("signal %d default %d blocked %d\n", number,
			       action.sa_handler == SIG_DFL, sigismember(&blocked, number));
	}
}

int main(int argc, char **argv)
{
	struct rlimit files;

	printf("errno %d\n", errno);
	for (int i = 0; i < argc; i++)
		printf("argument %s\n", argv[i]);
	for (char **variable = environ; *variable; variable++)
		printf("variable %s\n", *variable);
	for (int descriptor = 0; descriptor < 1100; descriptor++)
		if (fcntl(descriptor, F_GETFD) >= 0)
			printf("descriptor %d\n", descriptor);
	show_signals();
	getrlimit(RLIMIT_NOFILE, &files);
	printf("files %lu personality %x\n", files.rlim_cur, personality(0xffffffff));
	printf("children %d\n", waitpid(-1, NULL, WNOHANG));
	return 0;
}
