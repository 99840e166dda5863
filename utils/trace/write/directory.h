/* Makes room for a trace: its directory, its files, the lock, and the trace that was there. */
#pragma once

#include "utils/base/error.h"

struct trace_directory {
	char *path;
	int header, data, index; /* open for writing; the header is locked while it is */
	bool created, moved_earlier;
};

bool directory_claim(struct trace_directory *directory, const char *path, struct error *error);
void directory_release(struct trace_directory *directory);

/* Releases it, removes it and puts the earlier trace back. */
void directory_discard(struct trace_directory *directory);
