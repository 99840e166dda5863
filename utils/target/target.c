/* What is common to every way of reaching a process. */
#include "utils/target/target.h"

#include <string.h>

bool fail_in_process(const struct target *target, const char *what, long failure,
		     struct error *error)
{
	return fail(error,
		    "cannot %s in process %d: %s; check that it is alive, and that no memory "
		    "limit or sandbox forbids it",
		    what, target->pid, strerror((int)-failure));
}
