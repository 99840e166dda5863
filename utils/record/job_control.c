/* Stops tracer when its program stops, since the shell sees only tracer. */
#include "utils/record/job_control.h"

#include <errno.h>
#include <fcntl.h>
#include <poll.h>
#include <signal.h>
#include <stdbool.h>
#include <stdio.h>
#include <string.h>
#include <sys/prctl.h>
#include <sys/wait.h>
#include <unistd.h>

#define MILLISECONDS_BETWEEN_LOOKS 20

/* `status` is the open /proc/PID/stat. The state follows the name, which is in brackets. */
static bool is_stopped(int status)
{
	char text[128];
	ssize_t size = pread(status, text, sizeof(text), 0);
	const char *name_end = size > 0 ? memrchr(text, ')', (size_t)size) : NULL;

	return name_end && name_end + 2 < text + size && (name_end[2] == 'T' || name_end[2] == 't');
}

/* Someone may continue or kill the program alone, which would then wait for tracer in vain. */
static _Noreturn void wake_parent_with_program(pid_t parent, int status)
{
	prctl(PR_SET_PDEATHSIG, SIGKILL);
	while (getppid() == parent) {
		poll(NULL, 0, MILLISECONDS_BETWEEN_LOOKS);
		if (!is_stopped(status))
			kill(parent, SIGCONT);
	}
	_exit(0);
}

static pid_t start_waker(int status)
{
	pid_t parent = getpid();
	sigset_t all;
	sigset_t before;

	sigfillset(&all);
	sigprocmask(SIG_SETMASK, &all, &before);

	pid_t waker = fork();

	if (waker == 0)
		wake_parent_with_program(parent, status);
	sigprocmask(SIG_SETMASK, &before, NULL);
	return waker;
}

/* By the same signal, which the shell names in its message. */
static void stop_by(int number)
{
	struct sigaction before;
	bool is_changed =
		sigaction(number, &(struct sigaction){ .sa_handler = SIG_DFL }, &before) == 0;

	raise(number);
	if (is_changed)
		sigaction(number, &before, NULL);
}

void stop_with_program(pid_t program, int stop_signal)
{
	char path[64];

	snprintf(path, sizeof(path), "/proc/%d/stat", program);

	int status = open(path, O_RDONLY | O_CLOEXEC);
	pid_t waker = status >= 0 ? start_waker(status) : -1;

	if (waker > 0) {
		if (is_stopped(status))
			stop_by(stop_signal);
		kill(waker, SIGKILL);
		TEMP_FAILURE_RETRY(waitpid(waker, NULL, 0));
		/* The program may have a process group of its own, or tracer was singled out. */
		if (is_stopped(status))
			kill(getpgid(program) == program ? -program : program, SIGCONT);
	}
	if (status >= 0)
		close(status);
}
