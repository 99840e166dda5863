/* tracer live */
#include <signal.h>
#include <sys/stat.h>

#include "cmds/common_options.h"
#include "cmds/go_command.h"
#include "cmds/recording.h"
#include "cmds/replay.h"
#include "cmds/test_suite.h"
#include "cmds/value_options.h"

struct live_options {
	bool keeps_trace;
};

static const struct option_spec options[] = {
	{ OPTION("record", 0, NULL, store_flag, struct live_options, keeps_trace),
	  "keep the trace, as record would" },
};

static const struct option_group live_group = {
	OPTION_GROUP("Live", options, struct live_options),
};

/* Tells one trace at a path from the next, which is made before the first is removed; or 0. */
static ino_t identity_of(const char *directory)
{
	struct stat status;

	return stat(directory, &status) == 0 ? status.st_ino : 0;
}

static int record_through_go(const struct invocation *invocation, const char *directory,
			     bool *has_run)
{
	ino_t earlier = identity_of(directory);
	int status = go_command_run(invocation, directory);

	*has_run = identity_of(directory) != earlier;
	return status;
}

static int run_live(const struct invocation *invocation)
{
	const struct live_options *given = invocation_options(invocation, &live_group);
	const struct go_options *go = go_options(invocation);
	struct record_options recording;
	struct error error;
	char *temporary = NULL;
	bool has_run = false;

	replay_imply_filters(invocation);
	if (!recording_options(invocation, invocation->operands, &recording, &error))
		return command_fail(&error);
	recording.plan.noise = given_selection(invocation).show_noise;
	if (go->into)
		recording.trace.directory = go->into;
	if ((go->into || given->keeps_trace) && !test_suite_join(&recording, &error))
		return command_fail(&error);
	if (go->into)
		return recording_run(&recording, NULL);
	if (is_attaching(invocation) && !go->runs_go)
		become_guarded_worker(&recording);
	if (!given->keeps_trace) {
		recording.trace.directory = temporary = temporary_trace_create(&error);
		if (!temporary)
			return command_fail(&error);
	}

	int status = go->runs_go
			     ? record_through_go(invocation, recording.trace.directory, &has_run)
			     : recording_run(&recording, &has_run);

	/* The terminal is the shell's again by now, so no pager may read it. */
	if (recording.keeps_pid)
		setenv("PAGER", "", true);

	int replay_status = has_run ? replay_recorded(invocation, recording.trace.directory) : 0;

	if (temporary)
		temporary_trace_remove(temporary);
	return status ? status : replay_status;
}

const struct command live_command = {
	.name = "live",
	.summary = "run a program and replay its calls (the default command)",
	.operands = "(PROGRAM [ARG...] | -p PID | --go ARG...)",
	.description = "Records into a temporary directory, and replays the trace when the program has "
		       "ended. The exit status is the program's.",
	.max_operands = ANY_NUMBER,
	.runs_program = true,
	.groups = { &live_group, &go_group, &patch_group, &value_group, &target_group, &control_group, &filter_group, LIVE_REPLAY_GROUPS },
	.examples = {
		{ "tracer -a --go run .", "every call of your Go program, with none inlined away" },
		{ "tracer ./a.out", "see every call" },
		{ "tracer -a -F main.main -D 3 ./a.out", "three levels, with values" },
	},
	.run = run_live,
};
