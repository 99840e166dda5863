/* Compresses and checksums chunks, and checks them again. */
#define ZSTD_STATIC_LINKING_ONLY /* for the name of one parameter */
#include "utils/trace/layout/chunk.h"

#include <xxhash.h>

#define SMALLEST_COMPRESSED 128

void chunk_begin(struct chunk_builder *chunk)
{
	chunk->bytes.size = 0;
	buffer_add(&chunk->bytes, &(struct chunk_header){ 0 }, sizeof(struct chunk_header));
}

/* Returns the stream's own size if it does not shrink. */
static size_t compress(struct chunk_builder *chunk, void *to, size_t room, struct bytes stream,
		       enum stream_content content)
{
	if (stream.size < SMALLEST_COMPRESSED)
		return stream.size;
	if (!chunk->compressor)
		chunk->compressor = ZSTD_createCCtx();
	if (!chunk->compressor)
		return stream.size;
	/* The lowest level hardly looks for matches, which leaves just Huffman coding. */
	ZSTD_CCtx_reset(chunk->compressor, ZSTD_reset_session_only);
	ZSTD_CCtx_setParameter(chunk->compressor, ZSTD_c_compressionLevel,
			       content == CONTENT_NOISE ? ZSTD_minCLevel() : 1);
	ZSTD_CCtx_setParameter(chunk->compressor, ZSTD_c_literalCompressionMode, 1);

	size_t size = ZSTD_compress2(chunk->compressor, to, room, stream.data, stream.size);

	return ZSTD_isError(size) ? stream.size : MIN(size, stream.size);
}

void chunk_add_stream(struct chunk_builder *chunk, struct bytes stream, enum stream_content content)
{
	struct stream_header header = { .size = stream.size };
	size_t room = ZSTD_compressBound(stream.size);
	uint8_t *start = buffer_room(&chunk->bytes, sizeof(header) + room);
	uint8_t *stored = start + sizeof(header);

	header.stored_size = compress(chunk, stored, room, stream, content);
	if (header.stored_size == stream.size)
		put_bytes(stored, stream);
	header.checksum = stream_checksum(&header, stored);
	memcpy(start, &header, sizeof(header));
	chunk->bytes.size += sizeof(header) + header.stored_size;
}

struct bytes chunk_end(struct chunk_builder *chunk, struct chunk_header header)
{
	header.size = chunk->bytes.size - sizeof(header);
	memcpy(chunk->bytes.bytes, &header, sizeof(header));
	return buffer_bytes(&chunk->bytes);
}

void chunk_builder_free(struct chunk_builder *chunk)
{
	ZSTD_freeCCtx(chunk->compressor);
	buffer_free(&chunk->bytes);
}

static uint64_t chunk_header_checksum(const struct chunk_header *header)
{
	return XXH3_64bits(header, offsetof(struct chunk_header, checksum));
}

void chunk_header_seal(struct chunk_header *header, uint64_t offset)
{
	header->magic = CHUNK_MAGIC;
	header->offset = offset;
	header->checksum = chunk_header_checksum(header);
}

bool chunk_header_is_intact(const struct chunk_header *header)
{
	return header->magic == CHUNK_MAGIC && header->checksum == chunk_header_checksum(header);
}

uint64_t file_header_checksum(const struct file_header *header)
{
	return XXH3_64bits(header, offsetof(struct file_header, checksum));
}

uint64_t stream_checksum(const struct stream_header *header, const void *stored)
{
	return XXH3_64bits_withSeed(stored, header->stored_size, header->size);
}
