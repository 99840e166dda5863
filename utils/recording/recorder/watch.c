/* The recorder's main loop: serves the agents, drains their streams and notices what ends. */
#include "utils/recording/recorder/watch.h"

#include <errno.h>
#include <fcntl.h>
#include <sys/wait.h>
#include <unistd.h>

#include "utils/recording/install/follow.h"
#include "utils/recording/process/kept_pid.h"
#include "utils/recording/recorder/signals.h"
#include "utils/trace/layout/finishing.h"

/* A busy program is polled, since waking the recorder would cost it a system call. */
#define BUSY_NAP_MICROSECONDS 200
#define IDLE_DOZE (10 * NS_PER_MS)
#define REAP_INTERVAL (20 * NS_PER_MS)
#define FLUSH_INTERVAL (500 * NS_PER_MS)

/* A child that was forked just before the program ended has this long to show itself. */
#define DESCENDANT_GRACE (200 * NS_PER_MS)
#define DESCENDANT_NOTICE NS_PER_SECOND

struct watch {
	struct recorder *recorder;
	struct program_end *end;
	uint64_t now, next_reap, next_flush;
	uint64_t flushed_records;
	uint64_t last_descendant; /* when a traced one was last known to live */
	bool has_told_of_descendants, has_left_errors;
};

void store_caveats(struct recorder *recorder, bool is_finished)
{
	struct planner *planner = recorder->planner;

	for (const char *notice;
	     planner->values && (notice = value_planner_next_notice(planner->values, is_finished));)
		planner_add_caveat(planner, "%s", notice);
	for (; recorder->caveats_stored < planner->caveats.count; recorder->caveats_stored++) {
		const struct caveat *caveat = &planner->caveats.items[recorder->caveats_stored];

		if (caveat->is_gap)
			trace_add_gap(recorder->writer, caveat->sentence, &caveat->names);
		else
			trace_add_caveat(recorder->writer, caveat->sentence);
		recorder->options->say("%s", caveat->sentence);
	}
}

void leave_stream(int stream)
{
	int nothing = open("/dev/null", O_RDWR | O_CLOEXEC);

	if (nothing < 0)
		return;
	/* One that was closed at the start may be one of tracer's own files by now. */
	if (fcntl(stream, F_GETFD) == 0)
		dup2(nothing, stream);
	close(nothing);
}

void release_next_command(struct recorder *recorder)
{
	if (recorder->kept.mark >= 0)
		close(recorder->kept.mark);
	recorder->kept.mark = -1;
}

static bool serve(struct recorder *recorder, struct error *error)
{
	struct caller caller;

	if (recorder->installer.is_attached || !channel_take_request(&recorder->channel, &caller))
		return true;

	bool is_starting = recorder->installer.is_starting;
	bool is_served = serve_request(&recorder->installer, &caller, error);

	/* While the program still waits, so that it has no thread yet that would be missed. */
	if (is_served)
		thread_waits_start(recorder);
	caller_dismiss(&caller);
	/* A process may be killed at any moment, and that loses nothing. */
	if (!is_served && !is_starting && !caller.is_gone)
		planner_add_caveat(recorder->planner, "%s", error->message);
	return is_served || !is_starting;
}

static void drain(struct recorder *recorder)
{
	while (recorder->sites.count < recorder->planner->sites.count)
		vector_push(&recorder->sites, (struct site_state){ 0 });
	streams_drain(recorder);
}

static void end_process(struct recorder *recorder, uint64_t key, uint32_t last_image, uint64_t time)
{
	struct process *process = map_get_pointer(&recorder->processes, key);

	if (process && process->image->lineage <= last_image)
		process_end(recorder, process, MIN(time, recorder->switching.end));
}

/* A process is ended only after a round that began once it was gone. */
static void drain_and_reap(struct watch *watch)
{
	struct recorder *recorder = watch->recorder;
	address_list dead = { 0 };

	if (watch->now >= watch->next_reap) {
		map_for_each(entry, &recorder->processes) {
			const struct process *process = entry->pointer;

			if (!process->is_foreign && process->pid != (uint32_t)recorder->pid &&
			    process_is_gone(process->pid))
				vector_push(&dead, entry->key);
		}
		watch->next_reap = watch->now + REAP_INTERVAL;
	}
	drain(recorder);
	vector_for_each(key, &dead)
		end_process(recorder, *key, UINT32_MAX, watch->now);
	vector_for_each(exec, &recorder->installer.execs)
		end_process(recorder, (uint32_t)exec->pid, exec->last_image, exec->time);
	if (watch->end->has_ended)
		end_process(recorder, (uint32_t)recorder->pid, UINT32_MAX, watch->end->time);
	if (recorder->ended.count)
		streams_forget_ended(recorder);
	recorder->installer.execs.count = 0;
	vector_free(&dead);
}

bool wait_for_program(struct recorder *recorder, struct program_end *end)
{
	while (TEMP_FAILURE_RETRY(wait4(recorder->pid, &end->wait_status, WUNTRACED,
					&end->usage)) == recorder->pid) {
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
	trace_writer_flush(recorder->writer);
	job_stop(&recorder->job, stop_signal);
}

/* The thread that is being given orders may have been stopped by another of its process. */
static void follow_stop_while_serving(void *job)
{
	int stop_signal = job_stop_signal(job);

	if (stop_signal)
		job_stop(job, stop_signal);
}

static void notice_end_of_stranger(const struct recorder *recorder, struct program_end *end)
{
	end->has_ended = process_has_ended(recorder->kept.program);
	end->has_wait_status =
		end->has_ended &&
		kept_pid_wait_status(recorder->kept.program, recorder->pid, &end->wait_status);
}

static void notice_end(struct watch *watch)
{
	struct recorder *recorder = watch->recorder;
	struct program_end *end = watch->end;

	if (end->has_ended)
		return;
	if (recorder->installer.is_attached)
		end->has_ended = !channel_has_users(&recorder->channel) ||
				 process_is_gone((uint32_t)recorder->pid);
	else if (recorder->options->keeps_pid)
		notice_end_of_stranger(recorder, end);
	else
		end->has_ended = end->has_wait_status =
			wait4(recorder->pid, &end->wait_status, WNOHANG, &end->usage) ==
			recorder->pid;
	if (end->has_ended) {
		signals_forward_to(0);
		watch->last_descendant = end->time = monotonic_time();
	}
}

static void tell_of_descendants(struct recorder *recorder)
{
	if (recorder->options->keeps_pid) {
		trace_writer_flush(recorder->writer);
		release_next_command(recorder);
		return;
	}
	recorder->options->say("the program has ended, but processes that it started are still "
			       "being traced; press Ctrl-C to stop");
}

/* A daemon's work is all done after its parent has ended. */
static bool waits_for_descendants(struct watch *watch)
{
	struct recorder *recorder = watch->recorder;

	if (recorder->installer.is_attached || !channel_has_users(&recorder->channel))
		return false;
	map_for_each(entry, &recorder->processes)
		if (image_traces_something(((const struct process *)entry->pointer)->image))
			watch->last_descendant = watch->now;
	if (watch->now > watch->end->time + DESCENDANT_NOTICE && !watch->has_told_of_descendants) {
		tell_of_descendants(recorder);
		watch->has_told_of_descendants = true;
	}
	if (watch->now < watch->last_descendant + DESCENDANT_GRACE)
		return true;
	planner_add_caveat(recorder->planner,
			   "processes that the program started were still running, "
			   "with nothing traced in them, when the recording ended");
	return false;
}

static void do_chores(struct watch *watch)
{
	struct recorder *recorder = watch->recorder;

	store_caveats(recorder, false);
	/* What there was to say of the start has been said; the rest is in the trace. */
	if (recorder->options->keeps_pid && recorder->options->leaves_stdio &&
	    !recorder->installer.is_starting && !watch->has_left_errors) {
		leave_stream(STDERR_FILENO);
		watch->has_left_errors = true;
	}
	if (recorder->options->budget > 0)
		budget_enforce(recorder, watch->now);
	if (recorder->options->trace.ring_size && recorder->options->keeps_trace)
		snapshot_if_wanted(recorder, watch->now);
	if (watch->now >= watch->next_flush) {
		if (watch->flushed_records != recorder->records_read + recorder->notes_read)
			trace_writer_flush(recorder->writer);
		watch->flushed_records = recorder->records_read + recorder->notes_read;
		watch->next_flush = watch->now + FLUSH_INTERVAL;
	}
}

static bool goes_on(struct watch *watch)
{
	struct recorder *recorder = watch->recorder;
	const struct record_options *options = recorder->options;
	const struct call_observer *observer = options->observer;

	return !recorder->is_damaged && !signals_ask_to_stop() &&
	       recorder->switching.end == UINT64_MAX &&
	       !(options->duration && watch->now - recorder->start >= options->duration) &&
	       !(observer && observer->on_idle &&
		 !observer->on_idle(observer->context, watch->now)) &&
	       (!watch->end->has_ended || waits_for_descendants(watch));
}

bool watch_program(struct recorder *recorder, struct program_end *end, struct error *error)
{
	struct watch watch = { .recorder = recorder,
			       .end = end,
			       .next_flush = recorder->start + FLUSH_INTERVAL };

	recorder->channel.on_stall = follow_stop_while_serving;
	recorder->channel.stall_context = &recorder->job;
	for (;;) {
		if (!serve(recorder, error))
			return false;
		if (!end->has_ended)
			follow_stop(recorder);
		notice_end(&watch);
		watch.now = monotonic_time();
		drain_and_reap(&watch);
		do_chores(&watch);
		if (!goes_on(&watch))
			return true;
		if (!recorder->chunks_this_round)
			channel_doze(&recorder->channel, IDLE_DOZE);
		else if (recorder->chunks_this_round < BACKLOG_TO_WAKE)
			usleep(BUSY_NAP_MICROSECONDS);
	}
}

static void note_news(struct recorder *recorder)
{
	uint32_t news = recorder->is_damaged ? 0 : recorder->channel.session->news;

	if (news & NEWS_VALUES_UNREAD)
		planner_add_caveat(
			recorder->planner,
			"some values show as unreadable only because the program may be in "
			"a seccomp sandbox that forbids process_vm_readv");
	if (news & NEWS_CLOCK_FORBIDDEN)
		planner_add_caveat(
			recorder->planner,
			"a process forbade itself to read the clock, as seccomp's strict "
			"mode does, and was not traced from then on");
	if (recorder->has_unexplained_ends)
		planner_add_caveat(
			recorder->planner,
			"the program switched stacks or left calls by means of its own, as "
			"fibers do; the calls marked lost may have returned later, and the "
			"nesting around them is uncertain");
}

void watch_finish(struct recorder *recorder, const struct program_end *end)
{
	uint64_t dropped = 0;
	address_list keys = { 0 };

	drain(recorder);
	channel_hang_up(&recorder->channel);
	if (recorder->is_damaged)
		planner_add_caveat(recorder->planner,
				   "the program overwrote tracer's buffers after %.3f s; "
				   "nothing later was recorded",
				   (double)(recorder->round_time - recorder->start) /
					   NS_PER_SECOND);
	else
		dropped = recorder->channel.session->dropped;
	if (dropped && (recorder->channel.session->news & NEWS_DROPPED_IN_SANDBOX))
		planner_add_caveat(
			recorder->planner,
			"%llu records were dropped, since the program may be in a seccomp sandbox "
			"that keeps tracer from following its threads, children or signal handlers",
			(unsigned long long)dropped);
	else if (dropped)
		planner_add_caveat(recorder->planner,
				   "%llu records were dropped because the buffers were "
				   "full; trace fewer functions, or use --budget",
				   (unsigned long long)dropped);
	note_news(recorder);
	if (recorder->switches.lost)
		planner_add_caveat(
			recorder->planner,
			"the kernel dropped %llu context switches, so some waits count as running",
			(unsigned long long)recorder->switches.lost);
	if (recorder->installer.is_starting)
		planner_add_caveat(recorder->planner,
				   "the program ended before it could be traced");
	if (end->has_ended)
		end_process(recorder, (uint32_t)recorder->pid, UINT32_MAX, end->time);
	map_for_each(entry, &recorder->processes)
		vector_push(&keys, entry->key);
	vector_for_each(key, &keys)
		end_process(recorder, *key, UINT32_MAX, recorder->round_time);
	vector_free(&keys);
	vector_for_each(stream, &recorder->streams)
		(*stream)->has_ended = true;
	streams_forget_ended(recorder);
}
