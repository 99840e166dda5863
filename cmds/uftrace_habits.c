/* What scripts written for uftrace pass that changes nothing, and so is taken. */
#include "cmds/uftrace_habits.h"

#include <string.h>
#include <sys/stat.h>

#include "utils/recording/install/launch.h"

static bool store_plain_format(const struct option_spec *option UNUSED, const char *value,
			       void *field UNUSED, struct error *error)
{
	return !strcmp(value, "normal") || fail(error,
						"this command prints only text, not '%s'; see "
						"'tracer dump --help' and 'tracer html'",
						value);
}

/* Values are checked, and then all land in one word that nobody reads. */
#define NEEDLESS(long_name, short_name, value, how)                                                \
	.name = (long_name), .letter = (short_name), .value_name = (value), .store = (how)

static const struct option_spec needless_options[] = {
	{ NEEDLESS("buffer", 'b', "SIZE", store_size) },
	{ NEEDLESS("debug-domain", 0, "DOMAIN", store_text) },
	{ NEEDLESS("estimate-return", 'e', NULL, store_flag) },
	{ NEEDLESS("format", 0, "FORMAT", store_plain_format) },
	{ NEEDLESS("kernel-buffer", 0, "SIZE", store_size) },
	{ NEEDLESS("kernel-skip-out", 0, NULL, store_flag) },
	{ NEEDLESS("libmcount-single", 0, NULL, store_flag) },
	{ NEEDLESS("max-stack", 0, "N", store_count) },
	{ NEEDLESS("no-callsite", 0, NULL, store_flag) },
	{ NEEDLESS("no-pltbind", 0, NULL, store_flag) },
	{ NEEDLESS("num-thread", 0, "N", store_count) },
	{ NEEDLESS("port", 0, "PORT", store_count) },
	{ NEEDLESS("rt-prio", 0, "N", store_count) },
};

const struct option_group needless_group = { OPTION_GROUP(NULL, needless_options, uint64_t) };

/* These lists have a space on both sides of each word. */
static const char readers[] = " replay report graph dump info tui ";
static const char recorders[] = " record live ";

/* Those of ours that uftrace has too, in the same sense. It takes each with any command. */
static const char shared_options[] =
	" Event argument auto-args avg-self avg-total caller-filter chrome clock column-offset "
	"column-view demangle depth diff diff-policy disable event-full filter flame-graph flat "
	"force "
	"graphviz hide keep-pid libname loc-filter match mermaid nest-libcall no-args no-comment "
	"no-libcall no-merge no-sched no-sched-preempt notrace output-fields patch record report "
	"retval "
	"sample-time signal size-filter sort sort-column srcline symbols task task-newline tid "
	"time-filter time-range trace trigger unpatch ";

static const struct exception {
	const char *commands, *options;
	enum stray_option outcome;
} exceptions[] = {
	{ " record ", " demangle record srcline ", STRAY_NEEDLESS },
	/* In uftrace these do something that tracer lacks. */
	{ readers, " record ", STRAY_REFUSED },
	{ " live ", " diff ", STRAY_REFUSED },
	{ " tui ", " report ", STRAY_REFUSED },
};

static bool lists(const char *list, const char *word)
{
	char *spaced = xasprintf(" %s ", word);
	bool is_listed = strstr(list, spaced);

	free(spaced);
	return is_listed;
}

enum stray_option uftrace_stray_option(const struct command *command, const char *name)
{
	if (!command || (!lists(readers, command->name) && !lists(recorders, command->name)))
		return STRAY_REFUSED;
	for (size_t i = 0; i < COUNT_OF(exceptions); i++)
		if (lists(exceptions[i].commands, command->name) &&
		    lists(exceptions[i].options, name))
			return exceptions[i].outcome;
	return lists(shared_options, name) ? STRAY_IGNORED : STRAY_REFUSED;
}

bool uftrace_ignores_operand(const struct command *command, const char *operand)
{
	struct stat status;
	struct error unused;

	if (!lists(readers, command->name))
		return false;
	/* A trace outlives its program. A directory is more likely a trace that lacks its -d. */
	if (strchr(operand, '/') && stat(operand, &status) != 0)
		return true;

	char *program = find_program(operand, &unused);
	bool is_program = program && stat(program, &status) == 0 && status.st_mode & S_IXUSR;

	free(program);
	return is_program;
}
