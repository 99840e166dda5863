/* What the commands that record share: their options, and running a recording. */
#include "cmds/recording.h"

#include <errno.h>
#include <ftw.h>
#include <signal.h>
#include <stdio.h>
#include <sys/prctl.h>
#include <sys/wait.h>
#include <unistd.h>

#include "cmds/common_options.h"
#include "cmds/filter_options.h"
#include "cmds/value_options.h"
#include "utils/base/units.h"
#include "utils/base/workers.h"
#include "utils/recording/install/launch.h"
#include "utils/trace/values/condition.h"

#define SIGNAL_STATUS_BASE 128

static const struct option_spec patch_options[] = {
	{ OPTION("patch", 'P', "FUNC", store_list, struct plan_options, patch),
	  "also trace these functions: a name, a package (net/http.), . for all, or FUNC@LIBRARY" },
	{ OPTION("unpatch", 'U', "FUNC", store_list, struct plan_options, unpatch),
	  "do not trace these functions" },
	{ OPTION("nest-libcall", 'l', NULL, store_flag, struct plan_options, nests_library_calls),
	  "also trace the library calls that libraries make; implies --force" },
	{ OPTION("no-inlined", 0, NULL, store_flag, struct plan_options, hides_inlined_callers),
	  "save the probe that tells from which inlined function a traced one is called" },
	{ OPTION("allocs", 0, NULL, store_flag, struct plan_options, counts_allocations),
	  "count the bytes and objects that each call allocates on Go's heap" },
	{ OPTION("no-sockets", 0, NULL, store_flag, struct plan_options, ignores_sockets),
	  "do not record a Go program's peers, nor its reads and writes of sockets" },
	{ OPTION("force", 0, NULL, store_flag, struct plan_options, force),
	  "accept a script, or a program with no instrumentation, for its library calls and "
	  "children" },
};

const struct option_group patch_group = {
	OPTION_GROUP("What to trace", patch_options, struct plan_options),
};

struct target_options {
	id_list pids;
	uint64_t duration;
	double budget;
	enum record_clock clock;
	bool no_samples;
};

bool store_seconds(const struct option_spec *option UNUSED, const char *value, void *field,
		   struct error *error)
{
	return (parse_time_in(value, NS_PER_SECOND, field) && *(uint64_t *)field) ||
	       fail(error, "'%s' is not a length of time; write one like 10s or 500ms", value);
}

static bool store_share(const struct option_spec *option UNUSED, const char *value, void *field,
			struct error *error)
{
	char *end = NULL;
	double percent = strtod(value, &end);

	*(double *)field = percent / 100;
	return (end != value && (!*end || strcmp(end, "%") == 0) && percent > 0 &&
		percent <= 100) ||
	       fail(error, "'%s' is not a share above 0%% and up to 100%%; write one like 5%%",
		    value);
}

bool store_pid(const struct option_spec *option UNUSED, const char *value, void *field,
	       struct error *error)
{
	uint64_t *pid = field;

	return (parse_count(value, pid) && *pid > 0 && *pid <= INT32_MAX) ||
	       fail(error, "'%s' is not a process id; find it with ps or pgrep", value);
}

/* As pidof and pgrep list them too. */
static bool store_pids(const struct option_spec *option, const char *value, void *field,
		       struct error *error)
{
	static const char separators[] = ", \n";
	id_list *pids = field;

	do {
		char *word = xasprintf("%.*s", (int)strcspn(value, separators), value);
		uint64_t pid = 0;
		bool is_good = store_pid(option, word, &pid, error), is_new = true;

		value += strlen(word);
		value += strspn(value, separators);
		free(word);
		if (!is_good)
			return false;
		vector_for_each(known, pids)
			is_new &= *known != (pid_t)pid;
		if (is_new)
			vector_push(pids, (pid_t)pid);
	} while (*value);
	return true;
}

static const char *const clocks[] = { [RECORD_CLOCK_AUTO] = "auto",
				      [RECORD_CLOCK_MONOTONIC] = "mono",
				      [RECORD_CLOCK_NONE] = "none",
				      NULL };

static const struct option_spec target_options[] = {
	{ OPTION("pid", 'p', "PID", store_pids, struct target_options, pids),
	  "attach to this running process, or to several, instead of starting a program" },
	{ OPTION("duration", 0, "TIME", store_seconds, struct target_options, duration),
	  "stop tracing after this long; the program runs on" },
	{ OPTION("budget", 0, "PERCENT", store_share, struct target_options, budget),
	  "stop tracing the hottest functions until tracing takes this share of the program's CPU "
	  "time" },
	{ OPTION("clock", 0, "auto|mono|none", store_choice, struct target_options, clock),
	  "auto uses the processor's counter where it is steady; none keeps only order and counts",
	  .choices = clocks },
	{ OPTION("no-samples", 0, NULL, store_flag, struct target_options, no_samples),
	  "do not sample the program; the probes' cost is then only calibrated" },
};

const struct option_group target_group = {
	OPTION_GROUP("Target", target_options, struct target_options),
};

struct control_options {
	struct signal_triggers signals;
	bool keeps_pid;
	uint64_t sample, workers;
};

static bool store_signals(const struct option_spec *option UNUSED, const char *value, void *field,
			  struct error *error)
{
	return signal_triggers_add(field, value, error);
}

static bool store_sample(const struct option_spec *option UNUSED, const char *value, void *field,
			 struct error *error)
{
	char *end = NULL;
	double share = strtod(value, &end);

	if (end != value && *end == '/')
		share /= strtod(end + 1, &end);
	else if (end != value && skip_token((const char **)&end, "%"))
		share /= 100;
	if (*end || !(share * SAMPLE_ALL >= 1 && share <= 1))
		return fail(error,
			    "'%s' is not a share above 0 and up to 1; write one like 1/100 or 1%%",
			    value);
	/* Rounded up, so that N calls at 1/N are sure to have one chosen. */
	*(uint64_t *)field = SAMPLE_ALL - (uint64_t)((1 - share) * SAMPLE_ALL);
	return true;
}

static bool store_workers(const struct option_spec *option UNUSED, const char *value, void *field,
			  struct error *error)
{
	uint64_t *count = field;

	return (parse_count(value, count) && *count > 0 && *count <= MAX_WORKERS) ||
	       fail(error, "'%s' is not a number of threads; give 1 to %d", value, MAX_WORKERS);
}

static const struct option_spec control_options[] = {
	{ OPTION("sample", 0, "SHARE", store_sample, struct control_options, sample),
	  "trace only this share of the calls that -F selects, such as 1/100, each whole" },
	{ OPTION("signal", 0, "SIG@ACTION", store_signals, struct control_options, signals),
	  "trace_on, trace_off or finish when the program or tracer gets this signal" },
	{ OPTION("keep-pid", 0, NULL, store_flag, struct control_options, keeps_pid),
	  "run the program with tracer's own process id, and record from another process" },
	{ OPTION("workers", 0, "N", store_workers, struct control_options, workers),
	  "record on this many threads (default: as many as the program keeps busy)" },
};

const struct option_group control_group = {
	OPTION_GROUP("Control", control_options, struct control_options),
};

struct plan_options given_patches(const struct invocation *invocation)
{
	const struct plan_options *given = invocation_options(invocation, &patch_group);

	return given ? *given : (struct plan_options){ 0 };
}

bool has_target_options(const struct invocation *invocation)
{
	const struct target_options *given = invocation_options(invocation, &target_group);

	return given->pids.count || given->duration || given->budget > 0 || given->clock ||
	       given->no_samples;
}

bool is_attaching(const struct invocation *invocation)
{
	return ((const struct target_options *)invocation_options(invocation, &target_group))
		->pids.count;
}

static const char *command_line_of(const struct invocation *invocation)
{
	static struct buffer line;

	line.size = 0;
	for (char **word = invocation->argv; *word; word++)
		buffer_printf(&line, "%s%s", line.size ? " " : "", *word);
	return buffer_text(&line);
}

static bool selects_functions(const struct filter_options *filters)
{
	return filters->only.count || filters->notrace.count || filters->callers.count ||
	       filters->hide.count || filters->locations.count || filters->triggers.count ||
	       filters->size;
}

static bool add_control(const struct control_options *control, struct record_options *options,
			struct error *error)
{
	options->signals = control->signals;
	options->keeps_pid = control->keeps_pid;
	options->workers = (unsigned)control->workers;
	if (control->sample) {
		options->plan.choice = (struct call_choice){ true, true, control->sample };
		if (!filter_has_only(options->trace.filter))
			return fail(error,
				    "--sample chooses among the calls that -F selects; name the "
				    "function that serves a request, as in -F main.handle");
	}
	if (control->keeps_pid && options->pids.count)
		return fail(error, "--keep-pid is for a program that tracer starts; a process "
				   "named by -p keeps its pid anyway");
	if (trigger_signals(&control->signals) && options->clock == RECORD_CLOCK_NONE)
		return fail(error, "--signal needs the times that --clock none leaves out; drop "
				   "one of the two");
	return true;
}

bool recording_add_where(const text_list *texts, struct record_options *options,
			 struct error *error)
{
	if (!texts->count)
		return true;
	if (!filter_has_only(options->trace.filter))
		return fail(error,
			    "--where chooses among the calls that -F selects; name their function, "
			    "or record with -a and give --where when reading");
	options->where = *texts;
	options->plan.choice.is_asked = options->plan.choice.may_pass_over = true;
	options->plan.values.tested = options->trace.filter;
	options->plan.values.condition = condition_parse(texts, error);
	return options->plan.values.condition;
}

/* There is no choice among the calls of a program's main function. */
static bool selects_requests(const struct filter *filter, const struct filter_options *filters)
{
	vector_for_each(pattern, &filters->only)
		if (strcmp(*pattern, "main") == 0 || strcmp(*pattern, "main.main") == 0)
			return false;
	return filter && filter_has_only(filter);
}

/* A program that cannot be found is refused later, with the reason. */
static void name_program(struct record_options *options)
{
	struct value_options *values = &options->plan.values;
	struct error ignored;
	char *path = options->argv ? find_program(options->argv[0], &ignored)
				   : xasprintf("/proc/%d/exe", (int)options->pids.items[0]);
	char *real = path ? realpath(path, NULL) : NULL;

	snprintf(values->program, sizeof(values->program), "%s", real ? basename(real) : "");
	free(real);
	free(path);
}

bool recording_options(const struct invocation *invocation, char **argv,
		       struct record_options *options, struct error *error)
{
	const struct target_options *target = invocation_options(invocation, &target_group);
	struct filter_options filters = given_recording_filters(invocation);

	if (target->pids.count > 1 && target->budget > 0)
		return fail(error,
			    "--budget looks after one process; give one pid, or use --sample");
	if (!target->pids.count == !argv[0])
		return fail(error, target->pids.count
					   ? "give either -p PID or a program, not both"
					   : "name a program to run, or a process with -p PID");
	if (target->clock == RECORD_CLOCK_NONE && filters.time)
		return fail(error,
			    "-t needs the times that --clock none leaves out; drop one of the two");
	*options = (struct record_options){ .argv = argv[0] ? argv : NULL,
					    .pids = target->pids,
					    .command_line = command_line_of(invocation),
					    .libmcount_path =
						    common_options(invocation)->libmcount_path,
					    .plan = given_patches(invocation),
					    .trace = { .directory = trace_directory(invocation),
						       .filter = filter_create(&filters, error),
						       .max_size = DEFAULT_MAX_SIZE },
					    .clock = target->clock,
					    .leaves_out_samples = target->no_samples,
					    .duration = target->duration,
					    .budget = target->budget,
					    .keeps_trace = true,
					    .say = command_say };
	options->plan.match = filters.match;
	options->plan.filter = selects_functions(&filters) ? options->trace.filter : NULL;
	options->plan.choice =
		(struct call_choice){ .may_pass_over =
					      target->budget > 0 &&
					      selects_requests(options->trace.filter, &filters),
				      .share = SAMPLE_ALL };
	options->plan.library_calls = !filters.no_libcall;
	/* The budget could not turn their probes off. */
	options->plan.hides_inlined_callers |= target->budget > 0;
	options->plan.force |= options->plan.nests_library_calls;
	options->plan.events = !filters.no_event || filters.events.count;
	const struct value_options *values = invocation_options(invocation, &value_group);

	if (values)
		options->plan.values = *values;
	name_program(options);
	if (options->trace.filter && filter_asks_for_values(options->trace.filter))
		options->plan.values.triggers = options->trace.filter;

	const struct control_options *control = invocation_options(invocation, &control_group);

	return options->trace.filter && (!control || add_control(control, options, error));
}

int shell_status(int wait_status)
{
	return WIFSIGNALED(wait_status) ? SIGNAL_STATUS_BASE + WTERMSIG(wait_status)
					: WEXITSTATUS(wait_status);
}

static _Noreturn void guard(pid_t worker, const sigset_t *signals)
{
	int wait_status = 0;

	while (waitpid(worker, &wait_status, WNOHANG) == 0) {
		int number = sigwaitinfo(signals, NULL);

		if (number > 0 && number != SIGCHLD)
			kill(worker, number);
	}
	_exit(shell_status(wait_status));
}

void become_guarded_worker(const struct record_options *options)
{
	static const int passed_on[] = {
		SIGCHLD, SIGHUP, SIGINT, SIGQUIT, SIGTERM, SIGUSR1, SIGUSR2
	};
	pid_t guardian = getpid();
	sigset_t signals;
	sigset_t before;

	sigemptyset(&signals);
	for (size_t i = 0; i < COUNT_OF(passed_on); i++)
		sigaddset(&signals, passed_on[i]);
	for (int number = 1; number <= LAST_SIGNAL; number++)
		if (trigger_signals(&options->signals) & SIGNAL_BIT(number))
			sigaddset(&signals, number);
	signal(SIGCHLD, SIG_DFL);
	sigprocmask(SIG_BLOCK, &signals, &before);

	pid_t worker = fork();

	if (worker > 0)
		guard(worker, &signals);
	sigprocmask(SIG_SETMASK, &before, NULL);
	if (worker < 0)
		return;
	/* Out of the process group, so that killing the group still leaves it to clean up. */
	setsid();
	prctl(PR_SET_PDEATHSIG, SIGTERM);
	if (getppid() != guardian)
		_exit(EXIT_FAILURE);
}

int recording_run(const struct record_options *options, bool *has_run)
{
	struct record_outcome outcome;
	struct error error;
	int status = record(options, &outcome, &error) ? EXIT_SUCCESS : command_fail(&error);

	filter_free((struct filter *)options->trace.filter);
	condition_free((struct condition *)options->plan.values.condition);
	if (has_run)
		*has_run = outcome.has_run;
	return outcome.has_wait_status ? shell_status(outcome.wait_status) : status;
}

char *temporary_trace_create(struct error *error)
{
	const char *parent = getenv("TMPDIR");
	char *directory = xasprintf("%s/tracer-XXXXXX", parent && *parent ? parent : "/tmp");
	char *trace = mkdtemp(directory) ? xasprintf("%s/" DEFAULT_DIRECTORY, directory) : NULL;

	if (!trace)
		error_set(error, "cannot create %s: %s; set TMPDIR to a writable directory",
			  directory, strerror(errno));
	free(directory);
	return trace;
}

static int remove_entry(const char *path, const struct stat *status UNUSED, int kind UNUSED,
			struct FTW *place UNUSED)
{
	return remove(path);
}

void temporary_trace_remove(char *directory)
{
	*strrchr(directory, '/') = '\0';
	nftw(directory, remove_entry, 4, FTW_DEPTH | FTW_PHYS);
	free(directory);
}
