/* Changes to a process's code, joined so that few writes make them all. */
#pragma once

#include "utils/base/buffer.h"
#include "utils/recording/process/target.h"

struct code_run {
	uint64_t address;
	size_t size, offset;
};

struct code_runs {
	VECTOR(struct code_run) runs;
	struct buffer bytes;
};

/* Where the bytes between two changes come from. */
struct gap_reader {
	bool (*read)(void *source, uint64_t address, void *bytes, size_t size);
	void *source;
};

/* A change shortly after the last joins its run, so that no function is ever half changed. */
void code_runs_add(struct code_runs *runs, uint64_t address, const void *bytes, size_t size,
		   struct gap_reader gaps);
bool code_runs_write(const struct code_runs *runs, struct target *target, struct error *error);
void code_runs_free(struct code_runs *runs);
