/* Runs a command, and sends Go's preemption signal to every thread below it until it ends. */
#define _GNU_SOURCE
#include <dirent.h>
#include <signal.h>
#include <stdio.h>
#include <stdlib.h>
#include <sys/wait.h>
#include <unistd.h>

static long sent;

static void visit(pid_t pid, int is_target);

static void visit_children(pid_t pid, pid_t tid)
{
	char path[64], word[16];

	snprintf(path, sizeof(path), "/proc/%d/task/%d/children", pid, tid);

	FILE *children = fopen(path, "r");

	if (!children)
		return;
	while (fscanf(children, "%15s", word) == 1)
		visit(atoi(word), 1);
	fclose(children);
}

static void visit(pid_t pid, int is_target)
{
	char path[64];

	snprintf(path, sizeof(path), "/proc/%d/task", pid);

	DIR *threads = opendir(path);

	if (!threads)
		return;
	for (struct dirent *entry; (entry = readdir(threads));) {
		pid_t tid = atoi(entry->d_name);

		if (tid && is_target)
			sent += tgkill(pid, tid, SIGURG) == 0;
		if (tid)
			visit_children(pid, tid);
	}
	closedir(threads);
}

int main(int argc, char **argv)
{
	int status = 0;
	pid_t child = argc > 1 ? fork() : -1;

	if (child < 0)
		return 125;
	if (!child) {
		execv(argv[1], argv + 1);
		_exit(127);
	}
	while (!waitpid(child, &status, WNOHANG)) {
		visit(child, 0);
		usleep(20);
	}
	fprintf(stderr, "storm of %ld signals\n", sent);
	return WIFEXITED(status) ? WEXITSTATUS(status) : 128 + WTERMSIG(status);
}
