// Children of vfork and posix_spawn borrow the parent's memory, then run this program afresh.
// toolchains: gcc
// want calls by_vfork 5
// want tasks by_vfork 1
// want unwound by_vfork 0
// want open by_vfork 0
// want calls by_spawn 5
// want calls reap 10
// want tasks reap 1
// want parent reap by_vfork|by_spawn
// want calls fresh 10
// want tasks fresh 10
// want parent fresh main
// want depth main 1

#include <spawn.h>
#include <stdio.h>
#include <sys/wait.h>
#include <unistd.h>

extern char **environ;
static int total;

__attribute__((noinline)) int fresh(void)
{
	return getpid() > 0 ? 3 : 4;
}

__attribute__((noinline)) int reap(pid_t child)
{
	int status;

	waitpid(child, &status, 0);
	return WEXITSTATUS(status);
}

__attribute__((noinline)) void by_vfork(char **command)
{
	pid_t child = vfork();

	if (child == 0) {
		execv(command[0], command);
		_exit(100);
	}
	total += reap(child);
}

__attribute__((noinline)) void by_spawn(char **command)
{
	pid_t child;

	if (posix_spawn(&child, command[0], NULL, NULL, command, environ) == 0)
		total += reap(child);
}

int main(int argc, char **argv)
{
	char *command[] = { argv[0], "child", NULL };

	if (argc > 1)
		return fresh();
	for (int i = 0; i < 5; i++) {
		by_vfork(command);
		by_spawn(command);
	}
	printf("%d\n", total);
	return 0;
}
