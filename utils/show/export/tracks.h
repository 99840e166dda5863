/* Lays a trace out as tracks of nested slices with arrows between them, for timeline formats. */
#pragma once

#include "utils/show/export/details.h"

/* Of a task, or of a process's stop-the-world pauses. */
struct track {
	uint32_t pid, tid; /* no two tracks have the same tid, and none has 0 */
};

/* Anything on a track but a call. */
struct slice {
	const char *name, *category;
	uint64_t start, end;
	const struct details *details; /* or NULL */
	uint64_t arrow_from, arrow_to; /* an arrow that leaves, or reaches, its start; or 0 */
};

/* Each callback gets the format's own state. Names are not yet escaped. */
struct track_format {
	void (*process)(void *state, uint32_t pid, const char *name);
	void (*track)(void *state, struct track track, const char *name, bool is_thread);
	/* `details` may be NULL. */
	void (*enter)(void *state, struct track track, uint64_t time, uint32_t function,
		      const struct details *details);
	void (*leave)(void *state, struct track track, uint64_t time, uint32_t function);
	void (*slice)(void *state, struct track track, const struct slice *slice);
};

/* A track's slices come in the order of time, but for the marks where it woke another. */
void tracks_write(struct view *view, const struct track_format *format, void *state);
