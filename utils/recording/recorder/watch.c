/* The recorder's main loop: serves the agents, drains their streams and notices what ends. */
#include "utils/recording/recorder/watch.h"

#include <errno.h>
#include <sys/wait.h>
#include <unistd.h>

#include "utils/base/file.h"
#include "utils/recording/install/follow.h"
#include "utils/recording/process/kept_pid.h"
#include "utils/recording/recorder/caveats.h"
#include "utils/recording/recorder/facts.h"
#include "utils/recording/recorder/signals.h"
#include "utils/trace/layout/finishing.h"

/* A busy program is polled, since waking the recorder would cost it a system call. */
#define BUSY_NAP_MICROSECONDS 600
#define IDLE_DOZE (10 * NS_PER_MS)
#define REAP_INTERVAL (20 * NS_PER_MS)
#define FLUSH_INTERVAL (500 * NS_PER_MS)

/* A trace that is still being written shows the waits that have lasted this long. */
#define LONG_WAIT (50 * NS_PER_MS)

/* A cost is stated again once it has changed by one part in so many, or at the end by less. */
#define COST_TOLERANCE 20
#define FINAL_COST_TOLERANCE 500

/* A child that was forked just before the program ended has this long to show itself. */
#define DESCENDANT_GRACE (200 * NS_PER_MS)
#define DESCENDANT_NOTICE NS_PER_SECOND

struct watch {
	struct recorder *recorder;
	struct program_end *end;
	uint64_t now, next_reap, next_flush;
	uint64_t flushed_records;
	uint64_t last_descendant; /* when a traced one was last known to live */
	bool has_told_of_descendants, has_left_errors, was_busy;
};

void release_next_command(struct recorder *recorder)
{
	if (recorder->kept.mark >= 0)
		close(recorder->kept.mark);
	recorder->kept.mark = -1;
}

static bool serve(struct recorder *recorder, struct error *error)
{
	struct recording *recording = &recorder->recording;
	struct caller caller;

	if (recording->installer.is_attached || !channel_take_request(&recording->channel, &caller))
		return true;

	bool is_starting = recording->installer.is_starting;
	bool is_served = serve_request(&recording->installer, &caller, error);

	/* While the program still waits, so that it has no thread yet that would be missed. */
	if (is_served)
		kernel_events_start(&recorder->kernel_events, recording);
	caller_dismiss(&caller);
	/* A process may be killed at any moment, and that loses nothing. */
	if (!is_served && !is_starting && !caller.is_gone)
		planner_add_caveat(recording->planner, "%s", error->message);
	return is_served || !is_starting;
}

static void drain(struct recorder *recorder)
{
	struct recording *recording = &recorder->recording;
	uint64_t now = drain_begin_round(recorder->drain);

	switching_take_signals(&recorder->switching, recording, &recorder->timeline);
	recording->round_time = MIN(now, recorder->switching.end);
	builder_begin_round(recorder->builder, recording->round_time, recorder->switching.end);
	builder_take_kernel_events(recorder->builder,
				   kernel_events_read(&recorder->kernel_events, recording));
	drain_finish_round(recorder->drain, recorder->answerer.askers);
	builder_end_round(recorder->builder);
}

/* Brings the trace up to date for whoever reads it now. */
static void flush(struct recorder *recorder)
{
	struct recording *recording = &recorder->recording;

	builder_write_standing_waits(recorder->builder, recording->round_time - LONG_WAIT, false);
	meter_state_costs(builder_meter(recorder->builder), COST_TOLERANCE);
	sampling_describe(&recorder->sampling, recording,
			  drain_counts(recorder->drain).passed_over);
	trace_writer_flush(recording->writer);
}

/* A process is ended only after a round that began once it was gone. */
static void drain_and_reap(struct watch *watch)
{
	struct recorder *recorder = watch->recorder;
	struct recording *recording = &recorder->recording;
	struct call_builder *builder = recorder->builder;
	address_list pids = { 0 }, dead = { 0 };

	if (watch->now >= watch->next_reap) {
		builder_list_processes(builder, &pids);
		watch->next_reap = watch->now + REAP_INTERVAL;
	}
	vector_for_each(pid, &pids)
		if ((*pid != (uint32_t)recording->pid || recording->options->pids.count > 1) &&
		    process_is_gone(*pid))
			vector_push(&dead, *pid);
	drain(recorder);
	vector_for_each(pid, &dead)
		builder_end_process(builder, *pid, UINT32_MAX, watch->now);
	vector_for_each(exec, &recording->installer.execs)
		builder_end_process(builder, exec->pid, exec->last_image, exec->time);
	if (watch->end->has_ended)
		builder_end_process(builder, recording->pid, UINT32_MAX, watch->end->time);
	if (dead.count || recording->installer.execs.count || watch->end->has_ended)
		drain_forget_ended(recorder->drain, false);
	recording->installer.execs.count = 0;
	vector_free(&pids);
	vector_free(&dead);
}

bool wait_for_program(struct recorder *recorder, struct program_end *end)
{
	while (TEMP_FAILURE_RETRY(wait4(recorder->recording.pid, &end->wait_status, WUNTRACED,
					&end->usage)) == recorder->recording.pid) {
		if (!WIFSTOPPED(end->wait_status))
			return true;
		job_stop(&recorder->job, WSTOPSIG(end->wait_status));
	}
	return false;
}

static void follow_stop(struct recorder *recorder)
{
	int stop_signal = recorder->job.program ? job_stop_signal(&recorder->job) : 0;

	if (!stop_signal)
		return;
	/* The trace is to show how it came to stop, to whoever reads it meanwhile. */
	drain(recorder);
	flush(recorder);
	job_stop(&recorder->job, stop_signal);
}

/* The thread that is being given orders may have been stopped by another of its process. */
static void follow_stop_while_serving(void *job)
{
	int stop_signal = job_stop_signal(job);

	if (stop_signal)
		job_stop(job, stop_signal);
}

static void notice_end_of_kept_pid(const struct recorder *recorder, struct program_end *end)
{
	end->has_ended = process_has_ended(recorder->kept.program);
	end->has_wait_status =
		end->has_ended && kept_pid_wait_status(recorder->kept.program,
						       recorder->recording.pid, &end->wait_status);
}

static bool are_all_gone(const id_list *pids)
{
	vector_for_each(pid, pids)
		if (!process_is_gone((uint32_t)*pid))
			return false;
	return true;
}

static void notice_end(struct watch *watch)
{
	struct recorder *recorder = watch->recorder;
	struct recording *recording = &recorder->recording;
	struct program_end *end = watch->end;

	if (end->has_ended)
		return;
	if (recording->installer.is_attached)
		end->has_ended = !channel_has_users(&recording->channel) ||
				 are_all_gone(&recording->options->pids);
	else if (recording->options->keeps_pid)
		notice_end_of_kept_pid(recorder, end);
	else
		end->has_ended = end->has_wait_status =
			wait4(recording->pid, &end->wait_status, WNOHANG, &end->usage) ==
			recording->pid;
	if (end->has_ended) {
		signals_forward_to(0);
		watch->last_descendant = end->time = monotonic_time();
	}
}

static void tell_of_descendants(struct recorder *recorder)
{
	struct recording *recording = &recorder->recording;

	if (recording->options->keeps_pid) {
		flush(recorder);
		release_next_command(recorder);
		return;
	}
	recording->options->say("the program has ended, but processes that it started are still "
				"being traced; press Ctrl-C to stop");
}

/* A daemon's work is all done after its parent has ended. */
static bool waits_for_descendants(struct watch *watch)
{
	struct recorder *recorder = watch->recorder;
	struct recording *recording = &recorder->recording;

	if (recording->installer.is_attached || !channel_has_users(&recording->channel))
		return false;
	if (builder_traces_something(recorder->builder))
		watch->last_descendant = watch->now;
	if (watch->now > watch->end->time + DESCENDANT_NOTICE && !watch->has_told_of_descendants) {
		tell_of_descendants(recorder);
		watch->has_told_of_descendants = true;
	}
	if (watch->now < watch->last_descendant + DESCENDANT_GRACE)
		return true;
	planner_add_caveat(recording->planner,
			   "processes that the program started were still running, "
			   "with nothing traced in them, when the recording ended");
	return false;
}

static void take_snapshots(struct recorder *recorder, uint64_t now)
{
	if (signals_take_snapshot_request()) {
		drain(recorder);
		snapshots_save(&recorder->snapshots, &recorder->recording, recorder->builder,
			       "a signal");
	}
	snapshots_save_when_due(&recorder->snapshots, &recorder->recording, recorder->builder, now);
}

static void do_chores(struct watch *watch)
{
	struct recorder *recorder = watch->recorder;
	struct recording *recording = &recorder->recording;
	struct drain_counts counts = drain_counts(recorder->drain);

	store_caveats(recording, false);
	/* What there was to say of the start has been said; the rest is in the trace. */
	if (recording->options->keeps_pid && recording->options->leaves_stdio &&
	    !recording->installer.is_starting && !watch->has_left_errors) {
		leave_stream(STDERR_FILENO);
		watch->has_left_errors = true;
	}
	if (recording->options->budget > 0)
		budget_enforce(&recorder->budget, recording, recorder->builder, counts,
			       recorder->sampling.chosen, watch->now);
	if (recording->options->trace.ring_size && recording->options->keeps_trace)
		take_snapshots(recorder, watch->now);
	if (watch->now >= watch->next_flush) {
		/* Once more after the last records, for the waits that they began. */
		if (watch->flushed_records != counts.records + counts.notes || watch->was_busy)
			flush(recorder);
		watch->was_busy = watch->flushed_records != counts.records + counts.notes;
		watch->flushed_records = counts.records + counts.notes;
		watch->next_flush = watch->now + FLUSH_INTERVAL;
	}
}

static bool goes_on(struct watch *watch)
{
	struct recorder *recorder = watch->recorder;
	struct recording *recording = &recorder->recording;
	const struct record_options *options = recording->options;
	const struct call_observer *observer = options->observer;

	if (recording->channel.is_damaged || signals_ask_to_stop() ||
	    recorder->switching.end != UINT64_MAX)
		return false;
	if (options->duration && watch->now - recording->start >= options->duration)
		return false;
	if (observer && observer->on_idle && !observer->on_idle(observer->context, watch->now))
		return false;
	return !watch->end->has_ended || waits_for_descendants(watch);
}

bool watch_program(struct recorder *recorder, struct program_end *end, struct error *error)
{
	struct recording *recording = &recorder->recording;
	struct watch watch = { .recorder = recorder,
			       .end = end,
			       .next_flush = recording->start + FLUSH_INTERVAL };

	recording->channel.on_stall = follow_stop_while_serving;
	recording->channel.stall_context = &recorder->job;
	for (;;) {
		if (!serve(recorder, error))
			return false;
		if (!end->has_ended)
			follow_stop(recorder);
		notice_end(&watch);
		watch.now = monotonic_time();
		if (recording->options->budget > 0)
			budget_begin_round(&recorder->budget);
		drain_and_reap(&watch);
		do_chores(&watch);
		if (!goes_on(&watch))
			return true;

		uint32_t chunks = drain_counts(recorder->drain).chunks_this_round;

		if (!chunks)
			channel_doze(&recording->channel, IDLE_DOZE);
		else if (chunks < BACKLOG_TO_WAKE)
			usleep(BUSY_NAP_MICROSECONDS);
	}
}

void watch_finish(struct recorder *recorder, const struct program_end *end)
{
	struct recording *recording = &recorder->recording;

	drain(recorder);
	channel_hang_up(&recording->channel);
	if (end->has_ended)
		builder_end_process(recorder->builder, recording->pid, UINT32_MAX, end->time);
	builder_end_all_processes(recorder->builder, recording->round_time);
	drain_forget_ended(recorder->drain, true);
	meter_state_costs(builder_meter(recorder->builder), FINAL_COST_TOLERANCE);
	sampling_finish(&recorder->sampling, recording, drain_counts(recorder->drain).passed_over);

	struct shortfalls shortfalls = builder_shortfalls(recorder->builder);

	note_losses(recording, &shortfalls, recorder->kernel_events.source.lost);
	facts_of_time(recording, builder_meter(recorder->builder), &shortfalls.stalls,
		      &recorder->kernel_events);
}
