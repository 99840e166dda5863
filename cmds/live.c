/* tracer live */
#include <signal.h>

#include "cmds/common_options.h"
#include "cmds/recording.h"
#include "cmds/replay.h"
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

static int run_live(const struct invocation *invocation)
{
	const struct live_options *given = invocation_options(invocation, &live_group);
	struct record_options recording;
	struct error error;
	char *temporary = NULL;
	bool has_run = false;

	if (!recording_options(invocation, invocation->operands, &recording, &error))
		return command_fail(&error);
	if (is_attaching(invocation))
		become_guarded_worker(&recording);
	if (!given->keeps_trace) {
		recording.trace.directory = temporary = temporary_trace_create(&error);
		if (!temporary)
			return command_fail(&error);
	}
	recording.plan.noise = given_selection(invocation).show_noise;

	int status = recording_run(&recording, &has_run);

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
	.operands = "(PROGRAM [ARG...] | -p PID)",
	.description = "Records into a temporary directory, and replays the trace when the program has "
		       "ended. The exit status is the program's.",
	.max_operands = ANY_NUMBER,
	.runs_program = true,
	.groups = { &live_group, &patch_group, &value_group, &target_group, &control_group, &filter_group, LIVE_REPLAY_GROUPS },
	.examples = {
		{ "tracer ./a.out", "see every call" },
		{ "tracer -a -F main.main -D 3 ./a.out", "three levels, with values" },
	},
	.run = run_live,
};
