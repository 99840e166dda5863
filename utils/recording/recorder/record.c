/* One recording from start to end: what is set up, in which order, and what is left when it fails.
 */
#include <unistd.h>

#include "utils/recording/install/attach.h"
#include "utils/recording/install/launch.h"
#include "utils/recording/plan/gauges.h"
#include "utils/recording/recorder/signals.h"
#include "utils/recording/recorder/watch.h"
#include "utils/trace/layout/finishing.h"

struct recording {
	struct recorder recorder;
	struct launch launch;
	struct attachment attachment;
	struct program_end end;
};

/* Everything that can be refused before anything is started or written. */
static bool prepare(struct recording *recording, struct error *error)
{
	struct recorder *recorder = &recording->recorder;
	const struct record_options *options = recorder->options;
	struct stat pid_namespace = { 0 };
	struct plan_options plan = options->plan;

	/* A running process keeps its own handlers. */
	plan.trigger_signals = options->argv ? trigger_signals(&options->signals) : 0;
	recorder->switching.end = UINT64_MAX;
	stat(PID_NAMESPACE_PATH, &pid_namespace);
	recorder->pid_namespace = (uint32_t)pid_namespace.st_ino;
	recorder->planner = planner_create(&plan, error);
	recorder->installer =
		(struct installer){ .planner = recorder->planner,
				    .channel = &recorder->channel,
				    .clock = options->clock != RECORD_CLOCK_MONOTONIC &&
							     counter_is_trusted()
						     ? CLOCK_KIND_COUNTER
						     : CLOCK_KIND_MONOTONIC,
				    .untimed = options->clock == RECORD_CLOCK_NONE,
				    .is_attached = !options->argv,
				    .is_stranger = options->keeps_pid,
				    .keeps_live_probes = options->budget > 0 };
	recorder->installer.clock_needs_call =
		recorder->installer.clock == CLOCK_KIND_MONOTONIC && !counter_is_trusted();
	timeline_start(&recorder->timeline, recorder->installer.clock);
	recording->launch.argv = options->argv;
	recording->launch.keeps_pid = options->keeps_pid;
	if (!recorder->planner || !snapshot_rules_parse(recorder, error) ||
	    !agent_file_open(&recorder->installer.agent_file, options->libmcount_path, error))
		return false;
	if (!options->argv)
		return attach_check(&recording->attachment, options->pid, recorder->planner, error);
	return launch_check(&recording->launch, recorder->planner, error) &&
	       channel_open(&recorder->channel, -1, channel_chunks_allowed(0), error);
}

static bool begin_trace(struct recorder *recorder, struct error *error)
{
	struct trace_writer_options options = recorder->options->trace;

	options.untimed = recorder->installer.untimed;
	options.may_be_switched = recorder->options->signals.on | recorder->options->signals.off;
	recorder->writer = trace_writer_create(&options, error);
	if (!recorder->writer)
		return false;
	recorder->texts =
		(struct fixed_texts){ .starting = trace_add_text(recorder->writer, "starting"),
				      .preempted = trace_add_text(recorder->writer, "preempted"),
				      .syscall = trace_add_text(recorder->writer, "syscall"),
				      .world = trace_add_text(recorder->writer, "stop the world"),
				      .schedule =
					      trace_add_text(recorder->writer, "linux:schedule") };
	return true;
}

static bool attach_to_program(struct recording *recording, struct error *error)
{
	struct recorder *recorder = &recording->recorder;
	const struct record_options *options = recorder->options;

	recorder->pid = recorder->installer.program = options->pid;
	if (!attach(&recording->attachment, &recorder->installer, error))
		return false;
	facts_set_time(recorder, "pause at attach", recording->attachment.pause);
	if (trigger_signals(&options->signals))
		options->say("send the signals of --signal to tracer, which is process %d; process "
			     "%d would take them as its own",
			     getpid(), recorder->pid);
	return true;
}

static bool launch_program(struct recording *recording, struct error *error)
{
	struct recorder *recorder = &recording->recorder;
	const struct record_options *options = recorder->options;

	if (options->keeps_pid)
		recorder->kept.mark = trace_mark_ending_with(options->trace.directory, getpid());
	if (!launch_start(&recording->launch, &recorder->installer, error))
		return false;
	recorder->pid = recording->launch.pid;
	if (options->keeps_pid) {
		recorder->kept.program = recording->launch.end_descriptor;
		signals_pass_on_early_one(recorder->pid);
		if (options->trace.ring_size || trigger_signals(&options->signals))
			options->say("the recorder is process %d", (int)getpid());
	} else {
		recorder->job =
			(struct job){ .program = recorder->pid, .channel = &recorder->channel };
		signals_forward_to(recorder->pid);
	}
	if (options->leaves_stdio || options->keeps_pid)
		leave_stream(STDIN_FILENO);
	if (options->leaves_stdio)
		leave_stream(STDOUT_FILENO);
	return true;
}

static bool start_program(struct recording *recording, struct error *error)
{
	struct recorder *recorder = &recording->recorder;

	if (!(recorder->installer.is_attached ? attach_to_program : launch_program)(recording,
										    error))
		return false;
	recorder->start = monotonic_time();
	if (planner_gauges(recorder->planner) & GAUGE_BIT(GAUGE_MEMORY))
		answerer_start(&recorder->answerer, &recorder->channel,
			       recorder->installer.is_attached);
	thread_waits_start(recorder);
	return true;
}

static uint64_t processor_time_of(const struct rusage *usage)
{
	return (uint64_t)(usage->ru_utime.tv_sec + usage->ru_stime.tv_sec) * NS_PER_SECOND +
	       (uint64_t)(usage->ru_utime.tv_usec + usage->ru_stime.tv_usec) * NS_PER_US;
}

static bool finish(struct recording *recording, struct error *error)
{
	struct recorder *recorder = &recording->recorder;
	struct program_end *end = &recording->end;
	bool is_detached = true;
	struct error unwritten;

	if (recorder->installer.is_attached && !end->has_ended) {
		is_detached =
			detach(&recording->attachment, &recorder->installer.agent_file, error) ||
			!channel_has_users(&recorder->channel);
		facts_set_time(recorder, "pause at detach", recording->attachment.pause);
	}
	watch_finish(recorder, end);
	store_caveats(recorder, true);
	if (end->has_wait_status)
		facts_at_exit(recorder, end->wait_status,
			      recorder->options->keeps_pid ? NULL : &end->usage);
	else if (end->has_ended && recorder->options->keeps_pid)
		trace_set_fact(recorder->writer, "exit status",
			       "known only to the program's parent");
	facts_set_time(recorder, "elapsed time",
		       (end->has_ended ? end->time : monotonic_time()) - recorder->start);
	if (recorder->options->budget <= 0 && recorder->options->keeps_trace &&
	    !recorder->options->keeps_pid)
		budget_hint(recorder, processor_time_of(&end->usage));
	if (!recorder->options->keeps_trace) {
		trace_writer_discard(recorder->writer);
		return is_detached;
	}
	catalogue_finish(recorder);
	return trace_writer_finish(recorder->writer, recorder->round_time,
				   is_detached ? error : &unwritten) &&
	       is_detached;
}

static bool run(struct recording *recording, struct record_outcome *outcome, struct error *error)
{
	struct recorder *recorder = &recording->recorder;
	struct program_end *end = &recording->end;

	launch_save_signals(&recording->launch);
	signals_take_over(&recorder->channel,
			  recorder->options->trace.ring_size && recorder->options->keeps_trace,
			  trigger_signals(&recorder->options->signals));
	if (!begin_trace(recorder, error))
		return false;

	bool has_started = start_program(recording, error);

	if (has_started) {
		facts_at_start(recorder);
		if (recorder->options->keeps_trace)
			catalogue_start(recorder);
		has_started = watch_program(recorder, end, error);
		if (!has_started)
			catalogue_finish(recorder);
	}

	bool is_done = has_started && finish(recording, error);

	if (!has_started)
		trace_writer_discard(recorder->writer);
	/* The recording may end before the program, which runs on. */
	if (recorder->job.program && !end->has_ended)
		end->has_wait_status = wait_for_program(recorder, end);
	*outcome = (struct record_outcome){ has_started, has_started && end->has_wait_status,
					    end->wait_status };
	return is_done;
}

static void release(struct recording *recording)
{
	struct recorder *recorder = &recording->recorder;

	signals_forward_to(0);
	signals_give_back();
	answerer_stop(&recorder->answerer);
	channel_close(&recorder->channel);
	switches_close(&recorder->switches);
	tracee_close(&recording->attachment.tracee);
	free(recording->launch.path);
	release_next_command(recorder);
	if (recorder->kept.program >= 0)
		close(recorder->kept.program);
	for (size_t i = 0; i < REMEMBERED_FORKS; i++)
		vector_free(&recorder->forks[i].frames);
	vector_for_each(rule, &recorder->snapshot_rules)
		pattern_item_free(&rule->item);
	vector_free(&recorder->snapshot_rules);
	vector_free(&recorder->streams);
	vector_free(&recorder->ready);
	vector_free(&recorder->early_notices);
	vector_free(&recorder->ended);
	vector_free(&recorder->sites);
	vector_free(&recorder->functions);
	map_free(&recorder->processes);
	map_free(&recorder->dropped_sites);
	buffer_free(&recorder->values);
	buffer_free(&recorder->switching.history);
	installer_free(&recorder->installer);
	planner_free(recorder->planner);
	free(recording);
}

bool record(const struct record_options *options, struct record_outcome *outcome,
	    struct error *error)
{
	struct recording *recording = xcalloc(1, sizeof(*recording));

	*outcome = (struct record_outcome){ 0 };
	recording->recorder.options = options;
	recording->recorder.kept = (struct kept_pid){ -1, -1 };
	recording->attachment.tracee.memory = -1;

	bool is_done = prepare(recording, error) && run(recording, outcome, error);

	release(recording);
	return is_done;
}
