/* Appends chunks to a trace's files, until a write fails or the size limit is reached. */
#include "utils/trace/write/sink.h"

#include <errno.h>
#include <inttypes.h>
#include <sys/resource.h>
#include <unistd.h>

/* Kept back from the limit, for the facts that are known last. */
#define RESERVE (16 << 10)

bool sink_open(struct sink *sink, const char *path, uint64_t max_size, struct error *error)
{
	struct rlimit limit;

	*sink = (struct sink){ .max_size = max_size ? max_size : UINT64_MAX };
	/* To write past `ulimit -f` would kill the recorder. */
	if (getrlimit(RLIMIT_FSIZE, &limit) == 0)
		sink->max_size = MIN(sink->max_size, limit.rlim_cur);
	return directory_claim(&sink->directory, path, error);
}

/* Returns an errno, or 0. */
static int write_at(int file, const void *bytes, size_t size, uint64_t offset)
{
	for (size_t done = 0; done < size;) {
		ssize_t written =
			pwrite(file, (const char *)bytes + done, size - done, offset + done);

		if (written <= 0 && errno != EINTR)
			return written ? errno : ENOSPC;
		done += MAX(written, 0);
	}
	return 0;
}

static int store(struct sink *sink, struct chunk_header *header, const uint8_t *streams)
{
	const struct trace_directory *files = &sink->directory;
	uint64_t end = sink->size + sizeof(*header) + header->size;
	uint64_t index_size = sink->chunks * sizeof(*header);
	uint64_t limit = sink->max_size;

	if (header->kind != CHUNK_DESCRIPTIONS)
		limit -= MIN(RESERVE, limit / 4);
	if (end + index_size + sizeof(*header) + sizeof(struct file_header) > limit)
		return EFBIG;
	header->flags |= sink->flags;
	chunk_header_seal(header, sink->size);

	if (sink->memory) {
		buffer_add(&sink->memory->data, header, sizeof(*header));
		buffer_add(&sink->memory->data, streams, header->size);
		sink->size = end;
		return 0;
	}

	/* The header goes last, so that a reader never meets one without its streams. */
	int cause = write_at(files->data, streams, header->size, sink->size + sizeof(*header));

	if (!cause)
		cause = write_at(files->data, header, sizeof(*header), sink->size);
	if (cause) {
		(void)!ftruncate(files->data, sink->size);
		return cause;
	}
	/* A reader can do without the index. */
	(void)write_at(files->index, header, sizeof(*header), index_size);
	sink->size = end;
	sink->chunks++;
	return 0;
}

void sink_add(struct sink *sink, struct bytes chunks)
{
	struct chunk_header header;

	for (size_t at = 0; at < chunks.size; at += sizeof(header) + header.size) {
		memcpy(&header, chunks.data + at, sizeof(header));
		if (!sink->stop_cause)
			sink->stop_cause = store(sink, &header, chunks.data + at + sizeof(header));
		else if (header.kind == CHUNK_DESCRIPTIONS)
			store(sink, &header, chunks.data + at + sizeof(header));
		if (sink->stop_cause && header.kind == CHUNK_CALLS)
			sink->lost_calls += header.calls;
	}
}

bool sink_close(struct sink *sink, uint64_t time, struct error *error)
{
	struct file_header header = {
		.magic = FILE_MAGIC,
		.version = FORMAT_VERSION,
		.finished = true,
		.end = time,
		.data_size = sink->size,
		.lost_calls = sink->lost_calls,
		.stop_cause = sink->stop_cause,
	};

	header.checksum = file_header_checksum(&header);
	if (sink->memory) {
		sink->memory->header = header;
		return true;
	}

	int cause = write_at(sink->directory.header, &header, sizeof(header), 0);

	cause = sink->stop_cause ? sink->stop_cause : cause;
	if (cause == EFBIG)
		error_set(error,
			  "'%s' reached its size limit, so the last %" PRIu64
			  " calls are not in it; raise --max-size, or trace less",
			  sink->directory.path, sink->lost_calls);
	else if (cause)
		error_set(error,
			  "cannot write to '%s': %s, so the last %" PRIu64
			  " calls are not in it; make room, or name another directory with -d",
			  sink->directory.path, strerror(cause), sink->lost_calls);
	directory_release(&sink->directory);
	return !cause;
}
