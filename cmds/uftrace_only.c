/* The options and commands of uftrace that tracer lacks, so that each is refused by name. */
#include "cmds/uftrace_only.h"

#include <string.h>

#include "utils/base/compiler.h"

#define NO_KERNEL "tracer does not trace the kernel"
#define NO_NETWORK "record here and copy the trace directory, which is self-contained"
#define NO_SCRIPTS "feed a script from 'tracer dump --json'"

static const struct uftrace_feature options[] = {
	{ "agent", 'g', "attach to a running process with 'tracer record -p PID'" },
	{ "host", 0, NO_NETWORK },
	{ "kernel", 'k', NO_KERNEL },
	{ "kernel-depth", 'K', NO_KERNEL },
	{ "kernel-full", 0, NO_KERNEL },
	{ "kernel-only", 0, NO_KERNEL },
	{ "logfile", 0, "redirect standard error" },
	{ "no-randomize-addr", 0, "run tracer under 'setarch -R'" },
	{ "nop", 0, "run the program without tracer" },
	{ "run-cmd", 0, NO_NETWORK },
	{ "script", 'S', NO_SCRIPTS },
	{ "system", 0, "'tracer info' describes the machine that recorded the trace" },
	{ "time", 0, "'tracer info' shows the run's times" },
	{ "watch", 'W', "capture values with -A and -R" },
};

static const struct uftrace_feature commands[] = {
	{ "recv", 0, NO_NETWORK },
	{ "script", 0, NO_SCRIPTS },
};

static const struct uftrace_feature *find(const struct uftrace_feature *table, size_t count,
					  const char *name, char letter)
{
	for (size_t i = 0; i < count; i++)
		if (name ? !strcmp(table[i].name, name) : table[i].letter == letter)
			return &table[i];
	return NULL;
}

const struct uftrace_feature *uftrace_only_option(const char *name, char letter)
{
	return find(options, COUNT_OF(options), name, letter);
}

const struct uftrace_feature *uftrace_only_command(const char *name)
{
	return find(commands, COUNT_OF(commands), name, 0);
}
