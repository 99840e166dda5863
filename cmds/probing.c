/* Traces the functions of one pattern for a live view, and keeps no trace. */
#include "cmds/probing.h"

#include <signal.h>

#include "cmds/common_options.h"
#include "cmds/recording.h"

/* The recorder always drives a writer; a ring keeps it off the disk. */
#define UNREAD_RING_SIZE ((uint64_t)1 << 20)

static void plan_probes(struct plan_options *plan, const char **pattern,
			const struct live_view_options *options)
{
	bool needs_values = !options->no_values || options->filters.where.count;

	plan->patch = (text_list){ .items = pattern, .count = 1 };
	plan->match = options->filters.match;
	plan->only_patched = true;
	plan->library_calls = plan->events = false;
	plan->values.automatic |= needs_values && !value_options_ask_for_values(&plan->values);
}

static int record_for(struct live_view *view, struct record_options recording)
{
	struct call_observer observer = live_view_observer(view);
	struct error error;
	bool has_run = false;

	if (!recording.argv)
		become_guarded_worker(&recording);

	char *directory = temporary_trace_create(&error);

	if (!directory)
		return command_fail(&error);
	recording.trace.directory = directory;
	recording.trace.ring_size = UNREAD_RING_SIZE;
	recording.keeps_trace = false;
	recording.observer = &observer;

	int status = recording_run(&recording, &has_run);

	temporary_trace_remove(directory);
	if (has_run && !live_view_finish(view, &error)) {
		int failure = command_fail(&error);

		return status ? status : failure;
	}
	return status;
}

int probing_run(const struct invocation *invocation, char **argv, const char *pattern,
		const struct live_view_options *options)
{
	struct record_options recording;
	struct sigaction inherited;
	struct output out;
	struct error error;

	if (!recording_options(invocation, argv, &recording, &error))
		return command_fail(&error);
	if (recording.clock == RECORD_CLOCK_NONE) {
		command_say("%s needs the times that --clock none leaves out; drop it",
			    invocation->command->name);
		return EXIT_FAILURE;
	}
	plan_probes(&recording.plan, &pattern, options);
	/* The program must get SIGPIPE as tracer got it; the recorder ignores it again. */
	sigaction(SIGPIPE, NULL, &inherited);
	output_begin(&out, common_options(invocation)->color, false);
	sigaction(SIGPIPE, &inherited, NULL);

	struct live_view *view = live_view_create(options, &out, command_say, &error);
	int status = view ? record_for(view, recording) : command_fail(&error);

	live_view_free(view);
	return output_end(&out, &error) ? status : command_fail(&error);
}
