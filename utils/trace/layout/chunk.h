/* Compresses and checksums chunks, and checks them again. */
#pragma once

#include <zstd.h>

#include "utils/trace/layout/layout.h"
#include "utils/trace/layout/varint.h"

/* A trace that a reader made for itself. */
struct memory_trace {
	struct file_header header;
	struct buffer data;
};

/* A chunk being built: room for its header, then its streams. All zeros is ready for use. */
struct chunk_builder {
	struct buffer bytes;
	ZSTD_CCtx *compressor;
};

enum stream_content {
	CONTENT_REPEATS,
	CONTENT_NOISE, /* some bytes are commoner than others, but runs do not recur */
};

void chunk_begin(struct chunk_builder *chunk);
void chunk_add_stream(struct chunk_builder *chunk, struct bytes stream,
		      enum stream_content content);

/* The whole chunk, until the next chunk_begin(). Its header is still to be sealed. */
struct bytes chunk_end(struct chunk_builder *chunk, struct chunk_header header);
void chunk_builder_free(struct chunk_builder *chunk);

void chunk_header_seal(struct chunk_header *header, uint64_t offset);
bool chunk_header_is_intact(const struct chunk_header *header);
uint64_t file_header_checksum(const struct file_header *header);
uint64_t stream_checksum(const struct stream_header *header, const void *stored);
