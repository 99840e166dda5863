/* Appends chunks to a trace's files, until a write fails or the size limit is reached. */
#pragma once

#include "utils/trace/layout/chunk.h"
#include "utils/trace/write/directory.h"

struct sink {
	struct trace_directory directory;
	struct memory_trace *memory; /* in place of the directory, or NULL */
	uint64_t size, chunks;	     /* in the data file */
	uint64_t max_size;
	uint8_t flags;	/* for every chunk */
	int stop_cause; /* an errno, or 0 */
	uint64_t lost_calls;
};

bool sink_open(struct sink *sink, const char *path, uint64_t max_size, struct error *error);

/* Stores a run of whole chunks. Once stopped, it takes only descriptions, while they fit. */
void sink_add(struct sink *sink, struct bytes chunks);

/* False, with the loss in words, if it had stopped. */
bool sink_close(struct sink *sink, uint64_t time, struct error *error);
