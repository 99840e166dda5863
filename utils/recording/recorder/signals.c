/* The recorder's own signals: passed on to the program, or taken as a request. */
#include "utils/recording/recorder/signals.h"

#include <errno.h>
#include <signal.h>
#include <unistd.h>

#include "utils/base/clock.h"
#include "utils/recording/process/witness.h"

static const int passed_on[] = { SIGHUP,  SIGINT,  SIGQUIT, SIGTERM,
				 SIGUSR1, SIGUSR2, SIGALRM, SIGWINCH };

/* Shared only with this thread's handlers, since the other threads block all signals. */
static struct channel *_Atomic woken;
static _Atomic pid_t program;
static atomic_int stop_signal;
static atomic_bool takes_snapshots, is_snapshot_asked;
static _Atomic uint64_t logged;
static struct signal_log own_triggers;

static void on_signal(int number, siginfo_t *info, void *context)
{
	int saved = errno;
	pid_t pid = program;
	struct channel *channel = woken;

	(void)context;
	if (signal_is_in(logged, (uint64_t)number)) {
		signal_log_add(&own_triggers, (uint32_t)number, monotonic_time());
	} else if (takes_snapshots && (number == SIGUSR1 || number == SIGUSR2)) {
		is_snapshot_asked = true;
	} else if (number != SIGCHLD && pid) {
		/* The terminal signals the whole process group, and so may the program itself. Only
		 * a hang-up goes to the session's leader alone. */
		if (info->si_code == SI_KERNEL && number == SIGHUP && getsid(0) == getpid())
			kill(pid, number);
		else if (info->si_code != SI_KERNEL && info->si_pid != pid)
			witness_pass_on(pid, info);
	} else if (number != SIGCHLD && number != SIGWINCH) {
		stop_signal = number;
	}
	if (channel)
		channel_ring(channel);
	errno = saved;
}

static const struct sigaction action = { .sa_sigaction = on_signal,
					 .sa_flags = SA_SIGINFO | SA_RESTART };

void signals_take_over(struct channel *channel, bool for_snapshots, uint64_t triggers)
{
	woken = channel;
	takes_snapshots = for_snapshots;
	logged = triggers;
	for (size_t i = 0; i < COUNT_OF(passed_on); i++)
		sigaction(passed_on[i], &action, NULL);
	for (int number = 1; number <= SIGRTMAX; number++)
		if (number >= SIGRTMIN || signal_is_in(triggers, (uint64_t)number))
			sigaction(number, &action, NULL);
	sigaction(SIGCHLD, &action, NULL);
	/* Failed writes are reported where they happen. */
	signal(SIGPIPE, SIG_IGN);
	signal(SIGXFSZ, SIG_IGN);
}

void signals_pass_on_early_one(pid_t pid)
{
	int pending = atomic_exchange(&stop_signal, 0);

	if (pending)
		kill(pid, pending);
}

void signals_forward_to(pid_t pid)
{
	program = pid;
	if (!pid) {
		signal(SIGTSTP, SIG_DFL);
		witness_stop();
		return;
	}
	/* Whether Ctrl-Z stops the job is the program's to decide: tracer stops when it does. */
	sigaction(SIGTSTP, &action, NULL);
	signals_pass_on_early_one(pid);
	witness_start(pid);
}

struct signal_log *signals_own_triggers(void)
{
	return &own_triggers;
}

bool signals_ask_to_stop(void)
{
	return stop_signal;
}

bool signals_take_snapshot_request(void)
{
	return atomic_exchange(&is_snapshot_asked, false);
}

void signals_give_back(void)
{
	woken = NULL;
	for (size_t i = 0; i < COUNT_OF(passed_on); i++)
		if (passed_on[i] == SIGINT || !signal_is_in(logged, (uint64_t)passed_on[i]))
			signal(passed_on[i], SIG_DFL);
}
