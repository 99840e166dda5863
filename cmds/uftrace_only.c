/* The options and commands of uftrace that tracer lacks, so that each is refused by name. */
#include "cmds/uftrace_only.h"

#include <string.h>

#include "utils/base/compiler.h"

#define NO_KERNEL "tracer does not trace the kernel"
#define NO_NETWORK "record here and copy the trace directory, which is self-contained"
#define NO_SCRIPTS "feed a script from 'tracer dump --json'"
#define NOT_NEEDED "tracer does not need it, so leave it out"

static const struct uftrace_feature options[] = {
	{ "agent", 'g', "attach to a running process with 'tracer record -p PID'" },
	{ "buffer", 'b', NOT_NEEDED },
	{ "debug-domain", 0, "use -v" },
	{ "estimate-return", 'e', NOT_NEEDED },
	{ "host", 0, NO_NETWORK },
	{ "keep-pid", 0, "start the program yourself and attach with 'tracer record -p PID'" },
	{ "kernel", 'k', NO_KERNEL },
	{ "kernel-buffer", 0, NO_KERNEL },
	{ "kernel-depth", 'K', NO_KERNEL },
	{ "kernel-full", 0, NO_KERNEL },
	{ "kernel-only", 0, NO_KERNEL },
	{ "kernel-skip-out", 0, NO_KERNEL },
	{ "libmcount-single", 0, NOT_NEEDED },
	{ "logfile", 0, "redirect standard error" },
	{ "max-stack", 0, "there is no depth limit; -D sets one" },
	{ "nest-libcall", 'l', "trace a library's own functions with -P" },
	{ "no-callsite", 0, "call sites are not recorded, so leave it out" },
	{ "no-pltbind", 0, NOT_NEEDED },
	{ "no-randomize-addr", 0, "run tracer under 'setarch -R'" },
	{ "nop", 0, "run the program without tracer" },
	{ "num-thread", 0, NOT_NEEDED },
	{ "port", 0, NO_NETWORK },
	{ "rt-prio", 0, "run tracer under chrt" },
	{ "run-cmd", 0, NO_NETWORK },
	{ "script", 'S', NO_SCRIPTS },
	{ "signal", 0, "attach for a while with 'tracer record -p PID', or use --ring" },
	{ "system", 0, "'tracer info' describes the machine that recorded the trace" },
	{ "time", 0, "'tracer info' shows the run's times" },
	{ "watch", 'W', "capture values with -A and -R" },
	{ "with-syms", 0, "a trace holds its own names" },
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
