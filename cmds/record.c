/* tracer record */
#include "cmds/common_options.h"
#include "cmds/filter_options.h"
#include "cmds/go_command.h"
#include "cmds/labels.h"
#include "cmds/recording.h"
#include "cmds/test_suite.h"
#include "cmds/value_options.h"
#include "utils/program/go/runtime_names.h"

#define SMALLEST_RING ((uint64_t)64 << 10)

struct storage_options {
	uint64_t max_size, ring_size;
	text_list snapshot_rules, where, labels;
	bool noise;
};

static const struct storage_options defaults = { .max_size = DEFAULT_MAX_SIZE };

static const struct option_spec options[] = {
	{ OPTION("where", 0, "CONDITION", store_list, struct storage_options, where),
	  "trace only those calls that -F selects whose arguments are so: 'id == 42'" },
	{ OPTION("max-size", 0, "SIZE", store_size, struct storage_options, max_size),
	  "stop writing at this size, or with 0 never (default: 8G); the program runs on" },
	{ OPTION("ring", 0, "SIZE", store_size, struct storage_options, ring_size),
	  "keep only the latest SIZE in memory; save it at exit, the first panic and SIGUSR1" },
	{ OPTION("snapshot-on", 0, "FUNC>TIME", store_list, struct storage_options, snapshot_rules),
	  "also save the ring, as DIR.1, DIR.2 and so on, when a call of FUNC takes longer" },
	{ OPTION("label", 0, "KEY=VALUE", store_label, struct storage_options, labels),
	  "keep this with the trace, for 'tracer dump --origin'" },
	{ OPTION("show-runtime", 0, NULL, store_flag, struct storage_options, noise),
	  "record start-up code, the compiler's thunks and its calls to the runtime too" },
};

static const struct option_group storage_group = {
	OPTION_GROUP("Recording", options, struct storage_options),
	.defaults = &defaults,
};

static bool add_storage(const struct storage_options *storage, struct record_options *recording,
			struct error *error)
{
	recording->trace.max_size = storage->max_size;
	recording->labels = storage->labels;
	recording->trace.ring_size = storage->ring_size;
	recording->snapshot_rules = storage->snapshot_rules;
	recording->plan.noise = storage->noise;
	recording->leaves_stdio = true;
	if (storage->ring_size && storage->ring_size < SMALLEST_RING)
		return fail(error, "--ring is too small; give it at least 64K");
	if (storage->snapshot_rules.count && !storage->ring_size)
		return fail(error, "--snapshot-on saves the ring; add --ring 64M");
	if (storage->snapshot_rules.count && recording->clock == RECORD_CLOCK_NONE)
		return fail(error, "--snapshot-on needs the times that --clock none leaves out; "
				   "drop one of the two");
	return recording_add_where(&storage->where, recording, error);
}

static int run_record(const struct invocation *invocation)
{
	struct record_options recording;
	struct error error;

	if (!recording_options(invocation, invocation->operands, &recording, &error) ||
	    !add_storage(invocation_options(invocation, &storage_group), &recording, &error))
		return command_fail(&error);
	if (go_options(invocation)->runs_go)
		return go_command_run(invocation, recording.trace.directory);
	if (go_options(invocation)->into)
		recording.trace.directory = go_options(invocation)->into;
	/* Which runs failed is otherwise not seen if a library makes the assertions. */
	if (go_options(invocation)->into && ends_with(recording.argv[0], ".test"))
		vector_push(&recording.plan.patch, GO_FAILS_TEST);
	if (!test_suite_join(&recording, &error))
		return command_fail(&error);
	if (is_attaching(invocation))
		become_guarded_worker(&recording);
	return recording_run(&recording, NULL);
}

const struct command record_command = {
	.name = "record",
	.summary = "run a program, or attach to one, and save its calls",
	.operands = "(PROGRAM [ARG...] | -p PID | --go ARG...)",
	.description = "Traces a Go program's main module, or the functions built with -pg, and their "
		       "library calls. The program's input, output, signals and exit status are its own.\n"
		       "An earlier trace in the directory is kept as DIR.old.",
	.max_operands = ANY_NUMBER,
	.runs_program = true,
	.groups = { &go_group, &patch_group, &value_group, &target_group, &control_group, &storage_group, &filter_group },
	.examples = {
		{ "tracer record ./a.out", "trace a program into tracer.data" },
		{ "tracer record -a -P net/http. ./server", "with values, and the inside of a package" },
		{ "tracer record -a --go test ./...", "trace your tests, with no call inlined away" },
		{ "tracer record -p 1234 --duration 10s --budget 5%", "look at a running service" },
		{ "tracer record -p 1234 -P . -F main.handle --sample 1/100 --follow", "some of its requests, whole" },
		{ "tracer record --ring 64M --snapshot-on 'main.handle>50ms' ./server", "catch a rare slow call" },
	},
	.run = run_record,
};
