/*
 * Keeps tracer's mappings from using up a limit that the program sets on its own address space:
 * the kernel is given a limit that is larger by their size, and the program is shown its own.
 */
#include <sys/resource.h>

#include "libmcount/hooks.h"
#include "libmcount/read.h"

static struct limit refused;

static uint64_t raised(uint64_t limit, uint64_t ceiling)
{
	uint64_t own = session_size(agent.settings.chunk_count) + sizeof(struct agent_threads);

	return MIN(limit + MIN(own, RLIM_INFINITY - limit), ceiling);
}

bool limit_address_space(uint64_t *new_limit, uint64_t old_limit)
{
	struct raised_limit *last = &agent.address_limit;
	struct limit actual = { 0 };
	struct limit wanted = { 0 };

	if ((!*new_limit && !last->actual.hard) ||
	    OWN_CALL(CALL_LIMIT_ADDRESSES, 0, &actual) != 0 ||
	    (old_limit && !read_call_argument(&wanted, old_limit, sizeof(wanted))) ||
	    (*new_limit && !read_call_argument(&wanted, *new_limit, sizeof(wanted))))
		return false;

	bool is_raised = actual.soft == last->actual.soft && actual.hard == last->actual.hard;
	struct limit shown = is_raised ? last->shown : actual;

	if (*new_limit) {
		/* Whether the hard limit may grow is for the kernel to say. */
		actual.hard =
			raised(wanted.hard, wanted.hard > shown.hard ? RLIM_INFINITY : actual.hard);
		actual.soft = raised(wanted.soft, actual.hard);
		if (wanted.soft > wanted.hard)
			return false;
		if (OWN_CALL(CALL_LIMIT_ADDRESSES, &actual, 0) != 0) {
			refused = actual;
			*new_limit = (uintptr_t)&refused;
			return false;
		}
		last->shown = wanted;
		last->actual = actual;
	}
	if (old_limit)
		*(struct limit *)pointer_to(old_limit) = shown;
	return true;
}
