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

/*
 * The path for one more trace in the suite at `path`, for the caller to free and to claim. A suite
 * of another `run` is moved aside first, as a trace would be.
 */
char *directory_join_suite(const char *path, const char *run, const char *name,
			   struct error *error);

/* Releases it, removes it and puts the earlier trace back. */
void directory_discard(struct trace_directory *directory);
