/* A trace's files: finds the intact chunks, reads their streams, and notes what is damaged. */
#pragma once

#include <pthread.h>

#include "utils/base/error.h"
#include "utils/base/map.h"
#include "utils/trace/layout/chunk.h"

/* How many blocks ahead a record may lie and still be put in order of time. */
#define ORDER_WINDOW 128

struct stored_block {
	struct chunk_header header;
	bool follows_gap;
	uint64_t reach; /* the latest time in it or before it */
};

struct store {
	int data; /* -1 if it is in `memory` */
	struct buffer memory;
	uint64_t data_size, disk_size;
	struct file_header header;
	VECTOR(struct stored_block) blocks;
	VECTOR(struct chunk_header) others;
	uint8_t flags; /* that any chunk has */
	uint32_t functions, tasks;
	uint32_t id_limit; /* more things than a trace of this size could describe */
	uint64_t start, end, calls;
	bool is_complete;
	bool has_gaps; /* known so far */
	uint64_t walked_records;

	pthread_mutex_t damage_lock;
	text_list damage;
	struct map damaged; /* offsets */
};

/* Whether the directory has a file that a trace would. */
bool store_is_present(const char *directory);

bool store_open(struct store *store, const char *directory, struct error *error);

/* Takes over the memory. */
void store_open_memory(struct store *store, struct memory_trace *memory);
void store_close(struct store *store);

/* Any thread may note damage; the same chunk is noted once. */
void store_note(struct store *store, const char *format, ...) PRINTF_LIKE(2, 3);
void store_note_chunk(struct store *store, const struct chunk_header *chunk);

/* Reads the streams of one chunk after another, on one thread. All zeros is ready for use. */
struct stream_reader {
	struct store *store;
	const struct chunk_header *chunk;
	uint64_t offset;
	struct buffer stored;
	ZSTD_DCtx *decompressor;
};

void stream_reader_start(struct stream_reader *reader, struct store *store,
			 const struct chunk_header *chunk);

/* Each takes the chunk's next stream. False, with the damage noted, if that is not intact. */
bool stream_read(struct stream_reader *reader, struct buffer *into);
bool stream_verify(struct stream_reader *reader);
bool stream_skip(struct stream_reader *reader);
void stream_reader_free(struct stream_reader *reader);

/* How and when the calls end that are open where reading has to stop, before block `index`. */
struct cut {
	uint64_t time;
	enum call_exit how;
};

struct cut store_cut_before(const struct store *store, size_t index);

/* The earliest time of the calls in the ORDER_WINDOW blocks from `index`, or UINT64_MAX. */
uint64_t store_horizon(const struct store *store, size_t index);

/* The index of the first block with this number or a higher one. */
size_t store_find_block(const struct store *store, uint32_t number);

/* Where reading starts anew after blocks that are missing. */
struct restart {
	uint32_t first_block; /* calls entered before this one are timed from `time` on */
	uint32_t seen_block;  /* those entered up to this one have been counted already */
	uint64_t time;
	bool is_here; /* at this checkpoint, not an earlier one */
};

/* For reading from the section at block `index`, when nothing before it has been read. */
struct restart restart_at(const struct store *store, size_t index);
