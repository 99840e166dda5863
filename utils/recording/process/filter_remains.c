/* Looks through a process's memory for the seccomp filters that it once made. */
#include <string.h>

#include "utils/recording/process/maps.h"
#include "utils/recording/process/sandbox.h"

/* A filter is made early, and so lies at the start of the heap or the end of a stack. */
#define SEARCHED_BYTES ((size_t)8 << 20)

static const struct sock_filter allows = BPF_STMT(BPF_RET | BPF_K, SECCOMP_RET_ALLOW);

static bool may_be_step(struct sock_filter step)
{
	uint16_t class = BPF_CLASS(step.code);

	if (class == BPF_JMP)
		return step.code <= (BPF_JMP | BPF_JSET | BPF_X);
	return !step.jt && !step.jf &&
	       (step.code == (BPF_LD | BPF_W | BPF_ABS) || step.code == (BPF_RET | BPF_K) ||
		step.code == (BPF_ALU | BPF_AND | BPF_K) || step.code == BPF_ST ||
		step.code == (BPF_LD | BPF_MEM));
}

static struct sock_filter step_at(const uint8_t *bytes)
{
	struct sock_filter step;

	memcpy(&step, bytes, sizeof(step));
	return step;
}

/* Judges the run of steps around one that allows a call, and moves `at` past it. */
static enum filter_remains judge_run(const uint8_t *bytes, size_t size, size_t *at)
{
	enum filter_remains remains = REMAINS_NONE;

	while (*at >= sizeof(allows) && may_be_step(step_at(bytes + *at - sizeof(allows))))
		*at -= sizeof(allows);
	for (; *at + sizeof(allows) <= size && may_be_step(step_at(bytes + *at));
	     *at += sizeof(allows)) {
		struct sock_filter step = step_at(bytes + *at);
		uint32_t action = step.k & SECCOMP_RET_ACTION_FULL;

		if (step.code != allows.code || action == SECCOMP_RET_ALLOW ||
		    action == SECCOMP_RET_LOG)
			continue;
		remains = MAX(remains, action == SECCOMP_RET_ERRNO ? REMAINS_REFUSE : REMAINS_KILL);
	}
	return remains;
}

static enum filter_remains search(struct tracee *tracee, uint64_t address, size_t size,
				  uint8_t *bytes)
{
	enum filter_remains remains = REMAINS_NONE;
	const uint8_t *found = NULL;

	size = tracee_read_some(tracee, address, bytes, size);
	for (size_t at = 0; (found = memmem(bytes + at, size - at, &allows, sizeof(allows)));) {
		at = (size_t)(found - bytes);

		enum filter_remains of_run = judge_run(bytes, size, &at);

		remains = MAX(remains, of_run);
	}
	return remains;
}

enum filter_remains find_filter_remains(struct tracee *tracee)
{
	enum filter_remains remains = REMAINS_NONE;
	uint8_t *bytes = xmalloc(SEARCHED_BYTES);
	struct maps maps = { 0 };
	struct error ignored;

	maps_read(&maps, tracee->target.pid, &ignored);
	vector_for_each(mapping, &maps.mappings) {
		uint64_t size = MIN(mapping->end - mapping->start, SEARCHED_BYTES);
		/* Of files, only the program's: the first that is mapped. */
		bool is_own = !mapping->inode || mapping->inode == maps.mappings.items[0].inode;
		enum filter_remains found =
			is_own && mapping->is_readable && !mapping->is_executable
				? search(tracee, mapping->start, size, bytes)
				: REMAINS_NONE;

		remains = MAX(remains, found);
	}
	maps_free(&maps);
	free(bytes);
	return remains;
}
