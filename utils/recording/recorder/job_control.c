/* Stops tracer while its program is stopped, since the shell sees only tracer. */
#include "utils/recording/recorder/job_control.h"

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

#include "utils/base/clock.h"

#define MILLISECONDS_BETWEEN_LOOKS 20

/* Once woken for another process, tracer stays awake this long. */
#define TIME_FOR_OTHERS (200 * NS_PER_MS)

/* `status` is the open /proc/PID/stat. The state follows the name, which is in brackets. */
static bool is_stopped(int status)
{
	char text[128];
	ssize_t size = pread(status, text, sizeof(text), 0);
	const char *name_end = size > 0 ? memrchr(text, ')', (size_t)size) : NULL;

	return name_end && name_end + 2 < text + size && (name_end[2] == 'T' || name_end[2] == 't');
}

static bool is_needed(const struct job *job)
{
	const struct session *session = job->channel->session;

	return session->recorder && (session->mailbox.turn == TURN_RECORDER || session->waiters);
}

static bool has_terminal(void)
{
	int terminal = open("/dev/tty", O_RDONLY | O_NONBLOCK | O_CLOEXEC);

	return terminal >= 0 && close(terminal) == 0;
}

int job_stop_signal(const struct job *job)
{
	siginfo_t stop = { 0 };

	if (waitid(P_PID, (id_t)job->program, &stop, WSTOPPED | WNOHANG | WNOWAIT) != 0 ||
	    stop.si_code != CLD_STOPPED || monotonic_time() < job->next_stop)
		return 0;
	/* Away from a terminal, SIGSTOP is some tool's business with the program alone. */
	return stop.si_status != SIGSTOP || has_terminal() ? stop.si_status : 0;
}

/* Whoever continues the program alone, or is not stopped with it, would wait for tracer in vain. */
static _Noreturn void wake_parent_when_needed(const struct job *job, pid_t parent, int status)
{
	prctl(PR_SET_PDEATHSIG, SIGKILL);
	while (getppid() == parent) {
		poll(NULL, 0, MILLISECONDS_BETWEEN_LOOKS);
		if (!is_stopped(status) || is_needed(job))
			kill(parent, SIGCONT);
	}
	_exit(0);
}

static pid_t start_waker(const struct job *job, int status)
{
	pid_t parent = getpid();
	sigset_t all;
	sigset_t before;

	sigfillset(&all);
	sigprocmask(SIG_SETMASK, &all, &before);

	pid_t waker = fork();

	if (waker == 0)
		wake_parent_when_needed(job, parent, status);
	sigprocmask(SIG_SETMASK, &before, NULL);
	return waker;
}

/* By the same signal, which the shell names. Returns who continued tracer, or 0. */
static pid_t stop_by(int number)
{
	struct sigaction action;
	bool is_changed =
		sigaction(number, &(struct sigaction){ .sa_handler = SIG_DFL }, &action) == 0;
	siginfo_t continued = { 0 };
	sigset_t wanted;
	sigset_t before;

	sigemptyset(&wanted);
	sigaddset(&wanted, SIGCONT);
	sigprocmask(SIG_BLOCK, &wanted, &before);
	raise(number);
	sigtimedwait(&wanted, &continued, &(struct timespec){ 0 });
	sigprocmask(SIG_SETMASK, &before, NULL);
	if (is_changed)
		sigaction(number, &action, NULL);
	return continued.si_pid;
}

void job_stop(struct job *job, int stop_signal)
{
	pid_t program = job->program;
	char path[64];

	snprintf(path, sizeof(path), "/proc/%d/stat", program);

	int status = open(path, O_RDONLY | O_CLOEXEC);
	pid_t waker = status >= 0 ? start_waker(job, status) : -1;
	pid_t continuer = waker > 0 && is_stopped(status) ? stop_by(stop_signal) : 0;

	if (waker > 0 && kill(waker, SIGKILL) == 0)
		TEMP_FAILURE_RETRY(waitpid(waker, NULL, 0));
	/* The program may have a process group of its own, or tracer was singled out. */
	if (continuer && continuer != waker && is_stopped(status))
		kill(getpgid(program) == program ? -program : program, SIGCONT);
	else if (is_stopped(status))
		job->next_stop = monotonic_time() + TIME_FOR_OTHERS;
	if (status >= 0)
		close(status);
}
