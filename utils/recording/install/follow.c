/* Follows a thread through exec, and answers the requests of agents. */
#include "utils/recording/install/follow.h"

#include <errno.h>
#include <fcntl.h>
#include <limits.h>
#include <signal.h>
#include <stdio.h>
#include <sys/xattr.h>
#include <unistd.h>

#include "utils/base/clock.h"
#include "utils/recording/install/memory_locks.h"

bool gains_privileges(const char *path)
{
	struct stat status;

	return stat(path, &status) == 0 &&
	       (((status.st_mode & S_ISUID) && status.st_uid != geteuid()) ||
		((status.st_mode & S_ISGID) && status.st_gid != getegid()) ||
		(geteuid() != 0 && getxattr(path, "security.capability", NULL, 0) > 0));
}

/* The file that an execve or execveat names, as tracer can reach it. The caller frees it. */
static char *path_of_exec(const struct held_thread *thread, const uint64_t *call, char *name)
{
	bool is_relative_call = call[0] == SYS_execveat;
	struct tracee tracee;
	struct error ignored;

	if (tracee_open(&tracee, (struct held_thread){ .pid = thread->pid }, &ignored)) {
		/* It may end before an unmapped page, so a short read is no failure. */
		tracee_read_some(&tracee, call[1 + is_relative_call], name, PATH_MAX - 1);
		tracee_close(&tracee);
	}
	if (name[0] == '/')
		return xasprintf("/proc/%d/root%s", thread->pid, name);
	if (is_relative_call && (int)call[1] != AT_FDCWD)
		return xasprintf("/proc/%d/fd/%d%s%s", thread->pid, (int)call[1],
				 name[0] ? "/" : "", name);
	return xasprintf("/proc/%d/cwd/%s", thread->pid, name);
}

static bool may_follow(const struct held_thread *thread, const uint64_t *call, struct error *error)
{
	char name[PATH_MAX] = "";

	if (call[0] == SYS_ptrace)
		return fail(error, "a program that its parent debugs is not traced");
	if (call[0] != SYS_execve && call[0] != SYS_execveat)
		return true;

	char *path = path_of_exec(thread, call, name);
	bool is_privileged = gains_privileges(path);

	free(path);
	return !is_privileged ||
	       fail(error, "%s is not traced, since it would lose its set-user-ID or capabilities",
		    name);
}

/* Sets `has_execed` once the thread stands before the new program's first instruction. */
static bool run_to_exec(struct held_thread *thread, bool *has_execed, struct error *error)
{
	bool is_in_exec = false;
	bool is_replaced = false;

	for (;;) {
		enum stop_kind stop = thread_wait(thread);
		struct thread_state state;
		uint64_t call[SYSCALL_WORDS];

		if (stop == STOP_GONE)
			return true;
		if (stop == STOP_TIMED_OUT)
			return fail(error, "process %d took too long to exec, and is not traced",
				    thread->pid);
		is_replaced |= stop == STOP_EXEC;
		if (stop == STOP_SYSCALL && is_in_exec) {
			*has_execed = is_replaced;
			return true;
		}
		if (stop == STOP_SYSCALL && thread_get_state(thread, &state)) {
			state_syscall(&state, call);
			if (!may_follow(thread, call, error))
				return false;
			is_in_exec = call[0] == SYS_execve || call[0] == SYS_execveat;
		}
		thread_resume_to_syscall(thread);
	}
}

bool follow_exec(struct installer *installer, struct held_thread *thread, struct caller *caller,
		 struct error *error)
{
	bool has_execed = false;
	struct tracee tracee;

	thread_resume_to_syscall(thread);
	if (caller)
		caller_dismiss(caller);

	bool is_done = run_to_exec(thread, &has_execed, error);

	if (has_execed) {
		vector_push(&installer->execs,
			    (struct seen_exec){ thread->pid, (uint32_t)installer->images.count,
						monotonic_time() });
		/* Their addresses mean nothing in the new program. */
		if (thread->pid == installer->program)
			installer->live_probes.count = 0;
		is_done = tracee_open(&tracee, *thread, error);
		tracee.target.forbidden_calls = installer->inherited_forbidden_calls;
		/* A sandbox and a limit outlast the exec. */
		if (caller) {
			tracee.target.forbidden_calls = caller->target.forbidden_calls;
			tracee.target.address_limit = caller->target.address_limit;
		}
		is_done = is_done && installer_start(installer, &tracee.target, error);
		/* A program that was to be traced from its start must not run untraced. */
		if (!is_done && !caller)
			kill(thread->pid, SIGKILL);
		tracee_close(&tracee);
	} else {
		thread_release(thread);
	}
	return is_done;
}

/* Yama lets a stranger ptrace only a process that has named it, which a child has to do anew. */
static bool seize_caller(const struct installer *installer, struct caller *caller,
			 struct held_thread *thread)
{
	return thread_seize(thread) ||
	       (installer->is_stranger &&
		TARGET_CALL(&caller->target, CALL_ALLOW_PTRACER, (uint64_t)getpid()) == 0 &&
		thread_seize(thread));
}

static bool serve_follow(struct installer *installer, struct caller *caller, struct error *error)
{
	struct held_thread thread = { .pid = caller->target.pid, .tid = caller->target.tid };

	/* The thread that asks may be a child of vfork() that passes for its parent. */
	if (caller->target.forbidden_calls & CALL_BIT(CALL_GET_PID))
		return fail(error,
			    "a program that the traced one started is not traced, since that "
			    "one may be in a seccomp sandbox");
	if (!caller_is_member(caller) || !seize_caller(installer, caller, &thread)) {
		return fail(error,
			    "a program that the traced one started is not traced: ptrace of it is "
			    "not permitted, or it is in another PID namespace");
	}
	thread_wait(&thread);
	return follow_exec(installer, &thread, caller, error);
}

bool serve_request(struct installer *installer, struct caller *caller, struct error *error)
{
	if (caller->request == REQUEST_FOLLOW)
		return serve_follow(installer, caller, error);
	if (caller->may_confine_unseen &&
	    filter_count_of(caller->target.tid) != filter_count_of(getpid()))
		caller->target.forbidden_calls = ALL_CALLS;
	if (caller->request == REQUEST_LOCK_MEMORY) {
		caller->is_granted = caller_is_member(caller) &&
				     lock_own_memory(installer, &caller->target, caller->agent,
						     caller->request_flags);
		return true;
	}

	bool is_done = installer_update(installer, &caller->target, caller->agent, error);

	/* A program that was to be traced from its start must not run untraced. */
	if (!is_done && installer->is_starting)
		kill(installer->program, SIGKILL);
	installer->is_starting = false;
	return is_done;
}
