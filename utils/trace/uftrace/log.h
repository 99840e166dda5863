/* Reads the records of one thread's TID.dat in a uftrace.data directory. */
#pragma once

#include "utils/base/buffer.h"
#include "utils/trace/uftrace/layout.h"
#include "utils/trace/uftrace/state.h"

struct log_record {
	uint64_t time;
	enum record_type type;
	int64_t depth;
	uint64_t address;   /* or the number of records lost, or an event's id */
	size_t value_count; /* of an event: the first words of its payload */
	int64_t values[MAX_GAUGE_VALUES];
};

/* The file is open only while it is read, since there may be thousands. */
struct log {
	struct import *import;
	const struct imported_thread *thread;
	const struct imported_image *image; /* at the last record */
	struct buffer window;		    /* the file from `offset` on */
	uint64_t offset;
	size_t used;
	uint64_t time;
	int64_t depth; /* that an entry would have next */
	bool is_in_values, is_at_end, is_damaged;
};

void log_open(struct log *log, struct import *import, const struct imported_thread *thread);
bool log_next(struct log *log, struct log_record *record);

/* Gives back its memory until it is next read. */
void log_park(struct log *log);
void log_close(struct log *log);
