/* libmcount.so: finding it, and copying it into a process that did not load it. */
#pragma once

#include "utils/program/binary.h"
#include "utils/recording/process/target.h"

struct agent_file {
	char *path;
	struct binary *binary;
	uint64_t agent, entry, signal_handler, signal_return; /* addresses in the file */
	uint64_t size;					      /* when loaded, in whole pages */
};

/* Looks in `place`, a folder or the file itself, or with NULL beside the running tracer. */
bool agent_file_open(struct agent_file *file, const char *place, struct error *error);
void agent_file_close(struct agent_file *file);

/* Into writable memory at `base`. */
bool agent_file_copy(const struct agent_file *file, struct target *target, uint64_t base);
