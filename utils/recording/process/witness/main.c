/* signal-witness PID: passes tracer's signals on to the program, unless it got them itself. */
#include <poll.h>
#include <stdio.h>
#include <sys/signalfd.h>
#include <unistd.h>

#include "utils/base/clock.h"
#include "utils/base/vector.h"
#include "utils/recording/process/witness.h"

/* A service manager signals processes one by one, and timeout(1) its child before the group. */
#define SAME_SENDING (20 * NS_PER_MS)

/* A signal that tracer has not told of by then was not sent to it. */
#define LONGEST_LAG (5 * NS_PER_SECOND)

#define REMEMBERED_SIGHTINGS 256

/* What the witness got of one signal from one sender. */
struct sighting {
	int number;
	pid_t sender;
	uint64_t time, unmatched;
	uint64_t merges_until;
};

struct witness {
	pid_t program;
	int own_signals;
	struct sighting sightings[REMEMBERED_SIGHTINGS];
	VECTOR(struct witness_request) requests;
	size_t settled;
};

/* The kernel merges the others while they are pending, so that their number means nothing. */
static bool is_counted(int number)
{
	return number >= SIGRTMIN;
}

/* A new one takes the place of the oldest. */
static struct sighting *sighting_of(struct witness *witness, int number, pid_t sender)
{
	struct sighting *oldest = witness->sightings;

	for (size_t i = 0; i < COUNT_OF(witness->sightings); i++) {
		struct sighting *seen = &witness->sightings[i];

		if (seen->number == number && seen->sender == sender)
			return seen;
		if (seen->time < oldest->time)
			oldest = seen;
	}
	*oldest = (struct sighting){ .number = number, .sender = sender };
	return oldest;
}

static void take_own_signals(struct witness *witness)
{
	struct signalfd_siginfo info;

	while (read(witness->own_signals, &info, sizeof(info)) == sizeof(info)) {
		if (info.ssi_code == SI_KERNEL)
			continue;

		struct sighting *seen =
			sighting_of(witness, (int)info.ssi_signo, (pid_t)info.ssi_pid);
		uint64_t now = monotonic_time();

		if (now > seen->time + LONGEST_LAG)
			seen->unmatched = 0;
		seen->time = now;
		seen->unmatched = is_counted((int)info.ssi_signo) ? seen->unmatched + 1 : 1;
	}
}

static bool has_reached_program(struct witness *witness, const struct witness_request *request)
{
	struct sighting *seen = sighting_of(witness, request->number, request->sender);

	if (request->time > seen->time + LONGEST_LAG)
		return false;
	if (!seen->unmatched)
		return request->time < seen->merges_until;
	seen->unmatched--;
	if (!is_counted(request->number))
		seen->merges_until = MAX(request->time, seen->time) + SAME_SENDING;
	return true;
}

/* Settles the requests that are due. Returns the milliseconds until the next is, or -1. */
static int settle(struct witness *witness, uint64_t now)
{
	take_own_signals(witness);
	for (; witness->settled < witness->requests.count; witness->settled++) {
		const struct witness_request *request = &witness->requests.items[witness->settled];
		uint64_t due = request->time + SAME_SENDING;

		if (due > now)
			return (int)((due - now) / NS_PER_MS) + 1;
		if (!has_reached_program(witness, request))
			kill(witness->program, request->number);
	}
	witness->requests.count = witness->settled = 0;
	return -1;
}

/* False once tracer is gone. */
static bool wait_for_news(struct witness *witness, int milliseconds)
{
	struct pollfd sources[] = { { .fd = STDIN_FILENO, .events = POLLIN },
				    { .fd = witness->own_signals, .events = POLLIN } };
	struct witness_request request;

	if (poll(sources, COUNT_OF(sources), milliseconds) <= 0 || !sources[0].revents)
		return true;
	if (read(STDIN_FILENO, &request, sizeof(request)) != sizeof(request) ||
	    request.number <= 0 || request.number >= NSIG)
		return false;
	vector_push(&witness->requests, request);
	return true;
}

int main(int argc, char **argv)
{
	static struct witness witness;
	uint64_t program = 0;
	sigset_t all;

	if (argc != 2 || !parse_count(argv[1], &program) || !program || program > INT32_MAX) {
		fputs(WITNESS_NAME " is started by tracer; run that instead\n", stderr);
		return EXIT_FAILURE;
	}
	/* Whoever reads the program's output must see it end. */
	closefrom(STDOUT_FILENO);
	sigfillset(&all);
	witness.program = (pid_t)program;
	witness.own_signals = signalfd(-1, &all, SFD_NONBLOCK);
	while (wait_for_news(&witness, settle(&witness, monotonic_time())))
		continue;
	settle(&witness, UINT64_MAX);
	return EXIT_SUCCESS;
}
