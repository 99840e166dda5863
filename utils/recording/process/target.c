/* What is common to every way of reaching a process. */
#include "utils/recording/process/target.h"

#include <errno.h>
#include <string.h>

#include "utils/recording/process/proc.h"

long target_call(struct target *target, enum own_call call,
		 const uint64_t given[MOST_GIVEN_ARGUMENTS])
{
	return target->forbidden_calls & CALL_BIT(call) ? -EPERM
							: target->call(target, call, given);
}

bool target_allows(const struct target *target, call_set calls, struct error *error)
{
	call_set forbidden = target->forbidden_calls & calls;
	struct buffer name = { 0 };

	if (!forbidden)
		return true;
	/* By name, so that a thousand such processes make one line. */
	read_proc_file(target->pid, "comm", &name);
	error_set(error,
		  "%.*s is not traced, since its seccomp filter may forbid %s, which tracer would "
		  "have to call in it; allow that call, or run it without the filter",
		  (int)strcspn(buffer_text(&name), "\n"), buffer_text(&name),
		  own_calls[__builtin_ctzll(forbidden)].name);
	buffer_free(&name);
	return false;
}

bool fail_in_process(const struct target *target, const char *what, long failure,
		     struct error *error)
{
	bool is_refusal = failure == -EPERM || failure == -ENOSYS;

	return fail(error, "cannot %s in process %d: %s; %s", what, target->pid,
		    strerror((int)-failure),
		    is_refusal ? "its seccomp filter or a security module refuses that, so run it "
				 "without"
			       : "check that it is alive, and that no memory limit or sandbox "
				 "forbids it");
}
