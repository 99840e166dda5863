/* tracer's end of the signal witness. */
#include "utils/recording/process/witness.h"

#include <errno.h>
#include <spawn.h>
#include <stdatomic.h>
#include <stdio.h>
#include <stdlib.h>
#include <sys/socket.h>
#include <sys/wait.h>
#include <unistd.h>

#include "utils/base/clock.h"
#include "utils/recording/process/own_file.h"

static pid_t witness;
static atomic_int requests = -1;

/* It begins with every signal blocked, so that none ends it or goes unseen. */
static bool spawn(const char *path, pid_t program, int input)
{
	char number[16];
	char *words[] = { WITNESS_NAME, number, NULL };
	char *no_variables[] = { NULL };
	posix_spawn_file_actions_t files;
	posix_spawnattr_t attributes;
	sigset_t all;

	snprintf(number, sizeof(number), "%d", program);
	sigfillset(&all);
	posix_spawnattr_init(&attributes);
	posix_spawnattr_setsigmask(&attributes, &all);
	posix_spawnattr_setflags(&attributes, POSIX_SPAWN_SETSIGMASK);
	posix_spawn_file_actions_init(&files);

	bool is_spawned =
		posix_spawn_file_actions_adddup2(&files, input, STDIN_FILENO) == 0 &&
		posix_spawn(&witness, path, &files, &attributes, words, no_variables) == 0;

	posix_spawn_file_actions_destroy(&files);
	posix_spawnattr_destroy(&attributes);
	return is_spawned;
}

void witness_start(pid_t program)
{
	char *path = find_own_file(WITNESS_NAME);
	int link[2];

	if (path && socketpair(AF_UNIX, SOCK_SEQPACKET | SOCK_CLOEXEC, 0, link) == 0) {
		requests = link[0];
		if (!spawn(path, program, link[1]))
			witness_stop();
		close(link[1]);
	}
	free(path);
}

void witness_stop(void)
{
	int link = atomic_exchange(&requests, -1);

	/* Killed, or it would still signal a process id that may have been given out again. */
	if (witness && kill(witness, SIGKILL) == 0)
		TEMP_FAILURE_RETRY(waitpid(witness, NULL, 0));
	witness = 0;
	if (link >= 0)
		close(link);
}

void witness_pass_on(pid_t program, const siginfo_t *info)
{
	struct witness_request request = { info->si_signo, info->si_pid, monotonic_time() };

	/* A program that has left the group got nothing of what was sent to it. */
	if (getpgid(program) != getpgrp() ||
	    send(requests, &request, sizeof(request), MSG_DONTWAIT | MSG_NOSIGNAL) < 0)
		kill(program, info->si_signo);
}
