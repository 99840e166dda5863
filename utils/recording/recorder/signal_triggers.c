/* Reads the value of --signal. */
#include "utils/recording/recorder/signal_triggers.h"

#include <ctype.h>
#include <signal.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

#include "utils/base/alloc.h"
#include "utils/base/units.h"

static const struct {
	uint64_t signals;
	const char *reason;
} unfit[] = {
	{ SIGNAL_BIT(SIGKILL) | SIGNAL_BIT(SIGSTOP), "cannot be caught" },
	{ SIGNAL_BIT(SIGILL) | SIGNAL_BIT(SIGTRAP) | SIGNAL_BIT(SIGABRT) | SIGNAL_BIT(SIGBUS) |
		  SIGNAL_BIT(SIGFPE) | SIGNAL_BIT(SIGSEGV) | SIGNAL_BIT(SIGSYS) |
		  SIGNAL_BIT(SIGPIPE) | SIGNAL_BIT(SIGXFSZ),
	  "reports a failure that the program must not outlive" },
	{ SIGNAL_BIT(SIGCHLD) | SIGNAL_BIT(SIGCONT) | SIGNAL_BIT(SIGTSTP) | SIGNAL_BIT(SIGTTIN) |
		  SIGNAL_BIT(SIGTTOU),
	  "is needed for job control" },
};

struct signal_name signal_name(int number)
{
	struct signal_name name;
	const char *known = sigabbrev_np(number);

	if (known)
		snprintf(name.text, sizeof(name.text), "SIG%s", known);
	else if (number == SIGRTMIN)
		strcpy(name.text, "SIGRTMIN");
	else
		snprintf(name.text, sizeof(name.text), "SIGRTMIN%+d", number - SIGRTMIN);
	return name;
}

/* What follows RTMIN or RTMAX: nothing, or a count of steps in the direction of `sign`. */
static int real_time_signal(const char *rest, int from, char sign)
{
	uint64_t steps = 0;

	if (*rest && (*rest != sign || !parse_count(rest + 1, &steps)))
		return 0;
	if (steps > (uint64_t)(SIGRTMAX - SIGRTMIN))
		return 0;
	return sign == '+' ? from + (int)steps : from - (int)steps;
}

/* 0 if there is none. Those between the named ones and SIGRTMIN are the C library's own. */
static int signal_number(const char *text)
{
	const char *name = strncasecmp(text, "SIG", 3) == 0 ? text + 3 : text;
	uint64_t given = 0;

	if (strncasecmp(name, "RTMIN", 5) == 0)
		return real_time_signal(name + 5, SIGRTMIN, '+');
	if (strncasecmp(name, "RTMAX", 5) == 0)
		return real_time_signal(name + 5, SIGRTMAX, '-');
	if (strcasecmp(name, "IO") == 0)
		return SIGIO;
	if (!parse_count(name, &given))
		given = 0;
	for (int number = 1; number <= SIGRTMAX; number++) {
		const char *known = sigabbrev_np(number);

		if ((known && strcasecmp(name, known) == 0) ||
		    (given == (uint64_t)number && (known || number >= SIGRTMIN)))
			return number;
	}
	return 0;
}

static bool is_switch(const char *action, const char *position)
{
	return strncasecmp(action, "trace", 5) == 0 &&
	       strcasecmp(action + 5 + (action[5] == '_' || action[5] == '-'), position) == 0;
}

static uint64_t *set_of_action(struct signal_triggers *triggers, const char *action)
{
	if (is_switch(action, "on"))
		return &triggers->on;
	if (is_switch(action, "off"))
		return &triggers->off;
	return strcasecmp(action, "finish") == 0 ? &triggers->finish : NULL;
}

static char *trimmed(char *text)
{
	char *end = text + strlen(text);

	while (end > text && isspace((unsigned char)end[-1]))
		*--end = '\0';
	return text + strspn(text, " \t\n");
}

static bool add_one(struct signal_triggers *triggers, char *item, struct error *error)
{
	const char *name = trimmed(strsep(&item, "@"));
	const char *action = item ? trimmed(item) : "";
	int number = signal_number(name);
	uint64_t *set = set_of_action(triggers, action);

	if (!number)
		return fail(error,
			    "'%s' is not a signal that a program can use; name one like SIGUSR1, "
			    "10 or SIGRTMIN+1",
			    name);
	if (!set)
		return fail(error,
			    "'%s@%s' names no action; write %s@trace_on, @trace_off or @finish",
			    name, action, name);
	for (size_t i = 0; i < COUNT_OF(unfit); i++)
		if (unfit[i].signals & SIGNAL_BIT(number))
			return fail(error, "%s %s; use another, such as SIGUSR1",
				    signal_name(number).text, unfit[i].reason);
	if (trigger_signals(triggers) & ~*set & SIGNAL_BIT(number))
		return fail(error, "%s is given two actions; use another signal for the second",
			    signal_name(number).text);
	*set |= SIGNAL_BIT(number);
	return true;
}

bool signal_triggers_add(struct signal_triggers *triggers, const char *text, struct error *error)
{
	char *copy = xstrdup(text);
	size_t count = 0;
	bool is_valid = true;

	for (char *rest = copy; rest && is_valid;) {
		char *item = trimmed(strsep(&rest, ";"));

		count += *item != '\0';
		is_valid = !*item || add_one(triggers, item, error);
	}
	free(copy);
	return is_valid && (count || fail(error, "no signal is named; write SIGUSR1@trace_on"));
}
