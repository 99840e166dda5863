/* Tries tracer's system calls in a throwaway process, to see which of them a filter kills for. */
#include <errno.h>
#include <sys/prctl.h>
#include <sys/resource.h>
#include <sys/wait.h>
#include <unistd.h>

#include "utils/recording/process/proc.h"
#include "utils/recording/process/sandbox.h"

static void rehearsal_words(enum own_call call, uint64_t words[SYSCALL_WORDS])
{
	own_call_words(call,
		       (const uint64_t[]){ (uint64_t)VARIES, (uint64_t)VARIES, (uint64_t)VARIES },
		       words);
}

/* Leaves in *next the call that it did not come back from. */
static _Noreturn void try_calls_from(volatile uint32_t *next)
{
	uint64_t w[SYSCALL_WORDS];

	prctl(PR_SET_DUMPABLE, 0);
	signal(SIGSYS, SIG_DFL);
	for (; *next < OWN_CALL_COUNT; ++*next) {
		rehearsal_words((enum own_call) * next, w);
		syscall((long)w[0], w[1], w[2], w[3], w[4], w[5], w[6]);
	}
	_exit(0);
}

call_set calls_forbidden_to_children(void)
{
	call_set forbidden = 0;

	if (!filter_count_of(getpid()))
		return 0;

	uint32_t *next = mmap(NULL, sizeof(*next), PROT_READ | PROT_WRITE,
			      MAP_SHARED | MAP_ANONYMOUS, -1, 0);

	if (next == MAP_FAILED)
		return ALL_CALLS;
	for (; *next < OWN_CALL_COUNT; ++*next) {
		pid_t child = fork();

		if (child == 0)
			try_calls_from(next);
		if (child > 0)
			TEMP_FAILURE_RETRY(waitpid(child, NULL, 0));
		forbidden |= CALL_BIT(*next) & ALL_CALLS;
	}
	munmap(next, sizeof(*next));
	return forbidden;
}

/* The copy is the newest child of the thread that made it. Its id is another in a container. */
static pid_t newest_child_of(pid_t pid)
{
	id_list children = { 0 };
	pid_t child = list_children(pid, &children) && children.count ? *vector_last(&children) : 0;

	vector_free(&children);
	return child;
}

struct understudy {
	struct tracee tracee;
	long id; /* as its parent knows it */
};

static bool understudy_begin(struct understudy *copy, struct tracee *original)
{
	const struct rlimit no_core = { 1, 1 }; /* the one limit that also stops a pipe's helper */
	struct held_thread thread = { 0 };
	struct error ignored;

	copy->id = tracee_copy_process(original);
	if (copy->id <= 0)
		return false;
	thread.pid = thread.tid = newest_child_of(original->target.pid);
	if (status_number(thread.pid, "TracerPid", 10) != (uint64_t)gettid())
		thread.pid = thread.tid = (pid_t)copy->id;
	if (status_number(thread.pid, "TracerPid", 10) != (uint64_t)gettid())
		return false;
	thread_wait(&thread);
	thread_kill_with_tracer(&thread);
	prlimit(thread.pid, RLIMIT_CORE, &no_core, NULL);
	tracee_open(&copy->tracee, thread, &ignored);
	copy->tracee.stub = original->stub;
	return true;
}

/* A filter that traps leaves a signal pending, and one that kills leaves no process. */
static bool survives(struct understudy *copy, const uint64_t words[SYSCALL_WORDS])
{
	struct thread_state state;

	tracee_system_call(&copy->tracee, words);
	return thread_get_state(&copy->tracee.thread, &state) &&
	       !(status_number(copy->tracee.target.pid, "SigPnd", 16) >> (SIGSYS - 1) & 1);
}

static void understudy_end(struct understudy *copy)
{
	thread_kill(&copy->tracee.thread);
	copy->tracee.is_held = false;
	tracee_close(&copy->tracee);
}

bool rehearse_calls(struct tracee *tracee, call_set *forbidden)
{
	bool may_collect = false;

	for (uint32_t call = 0; call < OWN_CALL_COUNT; call++) {
		struct understudy copy;
		uint64_t words[SYSCALL_WORDS];

		if (!understudy_begin(&copy, tracee))
			return false;

		const uint64_t collect[SYSCALL_WORDS] = { SYS_wait4, (uint64_t)copy.id, 0,
							  __WALL | WNOHANG };

		/* Where the program may not collect the dead, one is left, and no more made. */
		may_collect = may_collect || survives(&copy, collect);
		for (; may_collect && call < OWN_CALL_COUNT; call++) {
			rehearsal_words((enum own_call)call, words);
			if (!survives(&copy, words))
				break;
		}
		*forbidden |= CALL_BIT(call) & ALL_CALLS;
		understudy_end(&copy);
		if (!may_collect)
			return false;
		tracee_system_call(tracee, collect);
	}
	return true;
}
