/* One recording from start to end: what is set up, in which order, and what a failure leaves. */
#include <unistd.h>

#include "utils/base/file.h"
#include "utils/recording/install/attach.h"
#include "utils/recording/install/launch.h"
#include "utils/recording/plan/gauges.h"
#include "utils/recording/recorder/catalogue.h"
#include "utils/recording/recorder/caveats.h"
#include "utils/recording/recorder/facts.h"
#include "utils/recording/recorder/signals.h"
#include "utils/recording/recorder/watch.h"
#include "utils/trace/layout/finishing.h"

struct run {
	struct recorder recorder;
	struct launch launch;
	VECTOR(struct attachment) attachments; /* one for each of the pids */
	struct program_end end;
	struct catalogue catalogue;
};

/* Everything that can be refused before anything is started or written. */
static bool prepare(struct run *run, struct error *error)
{
	struct recorder *recorder = &run->recorder;
	struct recording *recording = &recorder->recording;
	const struct record_options *options = recording->options;
	struct plan_options plan = options->plan;

	/* A running process keeps its own handlers. */
	plan.trigger_signals = options->argv ? trigger_signals(&options->signals) : 0;
	recorder->switching.end = UINT64_MAX;
	/* Not in a process that is to become the program. */
	if (options->clock != RECORD_CLOCK_NONE && !options->keeps_pid)
		perf_events_warm_up_in_background();
	recording->planner = planner_create(&plan, error);
	recording->installer =
		(struct installer){ .planner = recording->planner,
				    .channel = &recording->channel,
				    .clock = options->clock != RECORD_CLOCK_MONOTONIC &&
							     counter_is_trusted()
						     ? CLOCK_KIND_COUNTER
						     : CLOCK_KIND_MONOTONIC,
				    .untimed = options->clock == RECORD_CLOCK_NONE,
				    .is_attached = !options->argv,
				    .is_stranger = options->keeps_pid,
				    .keeps_live_probes = options->budget > 0 };
	recording->installer.clock_needs_call =
		recording->installer.clock == CLOCK_KIND_MONOTONIC && !counter_is_trusted();
	timeline_start(&recorder->timeline, recording->installer.clock);
	recording->installer.clock_step = recorder->timeline.step;
	recording->installer.dropped_clock_bits = recorder->timeline.dropped_bits;
	run->launch.argv = options->argv;
	run->launch.keeps_pid = options->keeps_pid;
	if (!recording->planner || !snapshots_parse(&recorder->snapshots, options, error) ||
	    !agent_file_open(&recording->installer.agent_file, options->libmcount_path, error))
		return false;
	vector_for_each(limit, &recorder->snapshots.limits)
		vector_push(&recording->planner->observed, limit->functions);
	for (size_t i = 0; i < options->pids.count; i++)
		if (!attach_check(&run->attachments.items[i], options->pids.items[i],
				  recording->planner, error))
			return false;
	if (!options->argv)
		return true;
	return launch_check(&run->launch, recording->planner, error) &&
	       channel_open(&recording->channel, -1, channel_chunks_allowed(0), error);
}

static bool begin_trace(struct recorder *recorder, struct error *error)
{
	struct recording *recording = &recorder->recording;
	struct trace_writer_options options = recording->options->trace;

	options.workers = recorder->workers = workers_create();
	options.untimed = recording->installer.untimed;
	options.may_be_switched = recording->options->signals.on | recording->options->signals.off;
	recording->writer = trace_writer_create(&options, error);
	if (!recording->writer)
		return false;
	recorder->builder =
		builder_create(&recording->installer, &recorder->timeline, recording->writer,
			       sampling_start(&recorder->sampling, recording),
			       &recorder->snapshots.limits, recorder->workers);
	recorder->drain =
		drain_create(&recording->installer, &recorder->timeline, recorder->builder,
			     (struct staffing){ recorder->workers, recording->options->workers });
	return true;
}

/* Of the first so many. A process that has ended needs none. */
static bool detach_all(struct run *run, size_t count, struct error *error)
{
	struct recording *recording = &run->recorder.recording;
	bool are_detached = true;
	struct error later;

	for (size_t i = 0; i < count; i++)
		are_detached &= detach(&run->attachments.items[i], &recording->installer.agent_file,
				       are_detached ? error : &later) ||
				!channel_has_users(&recording->channel) ||
				process_is_gone((uint32_t)recording->options->pids.items[i]);
	return are_detached;
}

static uint64_t longest_pause(const struct run *run)
{
	uint64_t longest = 0;

	vector_for_each(attachment, &run->attachments)
		longest = MAX(longest, attachment->pause);
	return longest;
}

static bool attach_to_one(struct recorder *recorder, struct attachment *attachment,
			  struct error *error)
{
	struct recording *recording = &recorder->recording;

	if (!attach(attachment, &recording->installer, error))
		return false;
	if (attachment->has_census)
		builder_take_census(recorder->builder, &attachment->census);
	else if ((*vector_last(&recording->installer.images))->go)
		planner_add_caveat(recording->planner,
				   "the runtime's list of goroutines could not be read, so those "
				   "that never moved are missing");
	census_free(&attachment->census);
	return true;
}

static bool attach_to_program(struct run *run, struct error *error)
{
	struct recorder *recorder = &run->recorder;
	struct recording *recording = &recorder->recording;
	const struct record_options *options = recording->options;
	struct error cause;

	recording->pid = recording->installer.program = options->pids.items[0];
	for (size_t i = 0; i < options->pids.count; i++) {
		if (attach_to_one(recorder, &run->attachments.items[i], i ? &cause : error))
			continue;
		if (!i)
			return false;
		detach_all(run, i, error);
		return fail(error,
			    "%s; every process but the first must be tracer's own user's, and see "
			    "its /proc",
			    cause.message);
	}
	kernel_events_open(&recorder->kernel_events, recording, &options->pids);
	facts_set_time(recording, "pause at attach", longest_pause(run));
	if (trigger_signals(&options->signals))
		options->say("send the signals of --signal to tracer, which is process %d; process "
			     "%d would take them as its own",
			     getpid(), recording->pid);
	return true;
}

static void open_kernel_events(void *context, pid_t pid)
{
	struct recorder *recorder = context;

	kernel_events_open(&recorder->kernel_events, &recorder->recording,
			   &(id_list){ &pid, 1, 1 });
}

static bool launch_program(struct run *run, struct error *error)
{
	struct recorder *recorder = &run->recorder;
	struct recording *recording = &recorder->recording;
	const struct record_options *options = recording->options;

	if (options->keeps_pid)
		recorder->kept.mark = trace_mark_ending_with(options->trace.directory, getpid());
	run->launch.before_exec = open_kernel_events;
	run->launch.context = recorder;
	if (!launch_start(&run->launch, &recording->installer, error))
		return false;
	recording->pid = run->launch.pid;
	if (options->keeps_pid) {
		recorder->kept.program = run->launch.end_descriptor;
		signals_pass_on_early_one(recording->pid);
		if (options->trace.ring_size || trigger_signals(&options->signals))
			options->say("the recorder is process %d", (int)getpid());
	} else {
		recorder->job =
			(struct job){ .program = recording->pid, .channel = &recording->channel };
		signals_forward_to(recording->pid);
	}
	if (options->leaves_stdio || options->keeps_pid)
		leave_stream(STDIN_FILENO);
	if (options->leaves_stdio)
		leave_stream(STDOUT_FILENO);
	return true;
}

static bool start_program(struct run *run, struct error *error)
{
	struct recorder *recorder = &run->recorder;
	struct recording *recording = &recorder->recording;

	if (!(recording->installer.is_attached ? attach_to_program : launch_program)(run, error))
		return false;
	recording->start = monotonic_time();
	if (planner_gauges(recording->planner) & GAUGE_BIT(GAUGE_MEMORY))
		answerer_start(&recorder->answerer, &recording->channel,
			       recording->installer.is_attached);
	kernel_events_start(&recorder->kernel_events, recording);
	return true;
}

static uint64_t processor_time_of(const struct rusage *usage)
{
	return (uint64_t)(usage->ru_utime.tv_sec + usage->ru_stime.tv_sec) * NS_PER_SECOND +
	       (uint64_t)(usage->ru_utime.tv_usec + usage->ru_stime.tv_usec) * NS_PER_US;
}

static bool finish(struct run *run, struct error *error)
{
	struct recorder *recorder = &run->recorder;
	struct recording *recording = &recorder->recording;
	struct program_end *end = &run->end;
	bool is_detached = true;
	struct error unwritten;

	if (recording->installer.is_attached && !end->has_ended) {
		is_detached = detach_all(run, run->attachments.count, error);
		facts_set_time(recording, DETACH_FACT, longest_pause(run));
	}
	watch_finish(recorder, end);
	store_caveats(recording, true);
	if (end->has_wait_status)
		facts_at_exit(recording, end->wait_status,
			      recording->options->keeps_pid ? NULL : &end->usage);
	else if (end->has_ended && recording->options->keeps_pid)
		trace_set_fact(recording->writer, "exit status",
			       "known only to the program's parent");
	facts_set_time(recording, "elapsed time",
		       (end->has_ended ? end->time : monotonic_time()) - recording->start);
	if (recording->options->budget <= 0 && recording->options->keeps_trace &&
	    !recording->options->keeps_pid)
		budget_hint(recording, recorder->builder, processor_time_of(&end->usage));
	if (!recording->options->keeps_trace) {
		trace_writer_discard(recording->writer);
		return is_detached;
	}
	catalogue_finish(&run->catalogue);
	store_caveats(recording, true);
	return trace_writer_finish(recording->writer, recording->round_time,
				   is_detached ? error : &unwritten) &&
	       is_detached;
}

static bool run_program(struct run *run, struct record_outcome *outcome, struct error *error)
{
	struct recorder *recorder = &run->recorder;
	struct recording *recording = &recorder->recording;
	struct program_end *end = &run->end;

	launch_save_signals(&run->launch);
	signals_take_over(&recording->channel,
			  recording->options->trace.ring_size && recording->options->keeps_trace,
			  trigger_signals(&recording->options->signals));
	if (!begin_trace(recorder, error))
		return false;

	bool has_started = start_program(run, error);

	if (has_started) {
		facts_at_start(recording);
		if (recording->options->keeps_trace)
			catalogue_start(&run->catalogue, recording);
		has_started = watch_program(recorder, end, error);
		if (!has_started)
			catalogue_finish(&run->catalogue);
	}

	bool is_done = has_started && finish(run, error);

	if (!has_started)
		trace_writer_discard(recording->writer);
	/* The recording may end before the program, which runs on. */
	if (recorder->job.program && !end->has_ended)
		end->has_wait_status = wait_for_program(recorder, end);
	*outcome = (struct record_outcome){ has_started, has_started && end->has_wait_status,
					    end->wait_status };
	return is_done;
}

static void release(struct run *run)
{
	struct recorder *recorder = &run->recorder;
	struct recording *recording = &recorder->recording;

	signals_forward_to(0);
	signals_give_back();
	answerer_stop(&recorder->answerer);
	channel_close(&recording->channel);
	kernel_events_close(&recorder->kernel_events);
	vector_for_each(attachment, &run->attachments) {
		census_free(&attachment->census);
		tracee_close(&attachment->tracee);
	}
	vector_free(&run->attachments);
	free(run->launch.path);
	release_next_command(recorder);
	if (recorder->kept.program >= 0)
		close(recorder->kept.program);
	drain_free(recorder->drain);
	builder_free(recorder->builder);
	workers_free(recorder->workers);
	budget_free(&recorder->budget);
	sampling_free(&recorder->sampling);
	snapshots_free(&recorder->snapshots);
	buffer_free(&recorder->switching.history);
	installer_free(&recording->installer);
	planner_free(recording->planner);
	free(run);
}

bool record(const struct record_options *options, struct record_outcome *outcome,
	    struct error *error)
{
	struct run *run = xcalloc(1, sizeof(*run));

	*outcome = (struct record_outcome){ 0 };
	run->recorder.recording.options = options;
	run->recorder.kept = (struct kept_pid){ -1, -1 };
	while (run->attachments.count < options->pids.count)
		vector_push(&run->attachments, (struct attachment){ .tracee.memory = -1 });

	bool is_done = prepare(run, error) && run_program(run, outcome, error);

	release(run);
	return is_done;
}
