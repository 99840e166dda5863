/*
 * Finds out which of tracer's system calls a process's seccomp filters would punish. With
 * CAP_SYS_ADMIN the filters are read and run here. Without it the calls are tried in a copy of the
 * process, if there is reason to trust that the process may make one.
 */
#include "utils/recording/process/sandbox.h"

#include <linux/capability.h>
#include <unistd.h>

#include "utils/recording/process/proc.h"

/* Each thread has filters of its own, and the agent runs in all of them. */
static bool read_filters_of_threads(struct tracee *tracee, const id_list *confined)
{
	/* Even a stop may be more than its filter allows, so none is made in vain. */
	bool is_read =
		!confined->count || (!filter_count_of(getpid()) &&
				     (status_number(getpid(), "CapEff", 16) >> CAP_SYS_ADMIN & 1));

	for (size_t i = 0; is_read && i < confined->count; i++) {
		struct held_thread thread = tracee->thread;
		call_set forbidden = 0;

		thread.tid = confined->items[i];
		/* One that cannot be held has ended, or will make the attach fail anyway. */
		if (!thread_seize(&thread) || thread_wait(&thread) == STOP_GONE)
			continue;
		is_read = thread_run_filters(&thread, own_calls, OWN_CALL_COUNT, &forbidden);
		thread_release(&thread);
		tracee->target.forbidden_calls |=
			forbidden & (thread.tid == thread.pid ? ALL_CALLS : AGENT_CALLS);
	}
	return is_read;
}

static bool rehearse(struct tracee *tracee, size_t thread_count, bool threads_agree,
		     struct error *error)
{
	struct target *target = &tracee->target;
	pid_t parent = (pid_t)status_number(target->pid, "PPid", 10);
	bool is_inherited = tracee->filter_count == filter_count_of(parent) ||
			    has_container_filter_only(target->pid);
	enum filter_remains remains = find_filter_remains(tracee);
	bool may_copy = remains != REMAINS_KILL &&
			(is_inherited || thread_count > 1 || remains == REMAINS_REFUSE);

	if (may_copy && !tracee_hold(tracee, error))
		return false;

	bool is_rehearsed = may_copy && rehearse_calls(tracee, &target->forbidden_calls);

	tracee_release(tracee);
	if (!threads_agree)
		target->forbidden_calls |= DISPENSABLE_CALLS;
	return is_rehearsed ||
	       fail(error,
		    "process %d has a seccomp filter that might kill it for tracer's system calls; "
		    "attach as root with CAP_SYS_ADMIN, so that tracer can read the filter, or run "
		    "the process without it",
		    target->pid);
}

bool sandbox_examine(struct tracee *tracee, struct error *error)
{
	pid_t pid = tracee->target.pid;
	id_list threads = { 0 };
	id_list confined = { 0 };
	bool threads_agree = true;
	bool is_done = true;

	tracee->filter_count = filter_count_of(pid);
	tracee->knows_sandbox = true;
	tracee->target.forbidden_calls = 0;
	list_threads(pid, &threads);
	vector_for_each(tid, &threads) {
		uint64_t count = filter_count_of(*tid);

		threads_agree &= count == tracee->filter_count;
		if (count)
			vector_push(&confined, *tid);
		if (count && status_number(*tid, "Seccomp", 10) == SECCOMP_MODE_STRICT)
			is_done = fail(error,
				       "process %d is in seccomp's strict mode, which forbids all "
				       "that tracing needs; run it without that",
				       pid);
	}
	if (is_done && !read_filters_of_threads(tracee, &confined)) {
		if (tracee->filter_count)
			is_done = rehearse(tracee, threads.count, threads_agree, error);
		else
			tracee->target.forbidden_calls = DISPENSABLE_CALLS;
	}
	vector_free(&threads);
	vector_free(&confined);
	return is_done;
}

bool sandbox_is_unchanged(const struct tracee *tracee, struct error *error)
{
	return filter_count_of(tracee->target.pid) == tracee->filter_count ||
	       fail(error, "process %d entered a seccomp sandbox during the attach; try again",
		    tracee->target.pid);
}
