/* Changes to a process's code, joined so that few writes make them all. */
#include "utils/recording/process/code_runs.h"

#include <errno.h>

static bool extend_last_run(struct code_runs *runs, uint64_t address, struct gap_reader gaps)
{
	if (!runs->runs.count)
		return false;

	uint64_t end = vector_last(&runs->runs)->address + vector_last(&runs->runs)->size;
	uint64_t gap = address - end;

	if (gap >= PAGE_BYTES || !gaps.read(gaps.source, end, buffer_room(&runs->bytes, gap), gap))
		return false;
	runs->bytes.size += gap;
	return true;
}

void code_runs_add(struct code_runs *runs, uint64_t address, const void *bytes, size_t size,
		   struct gap_reader gaps)
{
	if (!extend_last_run(runs, address, gaps))
		vector_push(&runs->runs,
			    (struct code_run){ .address = address, .offset = runs->bytes.size });
	buffer_add(&runs->bytes, bytes, size);
	vector_last(&runs->runs)->size = runs->bytes.size - vector_last(&runs->runs)->offset;
}

bool code_runs_write(const struct code_runs *runs, struct target *target, struct error *error)
{
	vector_for_each(run, &runs->runs)
		if (!target->write_code(target, run->address, runs->bytes.bytes + run->offset,
					run->size))
			return fail_in_process(target, "change code", -EACCES, error);
	return true;
}

void code_runs_free(struct code_runs *runs)
{
	vector_free(&runs->runs);
	buffer_free(&runs->bytes);
}
