/* Opens a trace's files and finds the chunks in them, by the index where that is intact. */
#include "utils/trace/read/store.h"

#include <errno.h>
#include <fcntl.h>
#include <inttypes.h>
#include <stdarg.h>
#include <stdio.h>
#include <sys/stat.h>
#include <unistd.h>

#include "utils/base/file.h"
#include "utils/trace/layout/finishing.h"

#define MAX_DAMAGE_NOTES 8
#define SEARCH_STEP (64 << 10)
#define INDEX_STEP 256

void store_note(struct store *store, const char *format, ...)
{
	char sentence[512];
	va_list arguments;

	va_start(arguments, format);
	vsnprintf(sentence, sizeof(sentence), format, arguments);
	va_end(arguments);
	pthread_mutex_lock(&store->damage_lock);
	if (store->damage.count < MAX_DAMAGE_NOTES)
		vector_push(&store->damage, xstrdup(sentence));
	else if (store->damage.count == MAX_DAMAGE_NOTES)
		vector_push(&store->damage, xstrdup("the trace is damaged in more places"));
	pthread_mutex_unlock(&store->damage_lock);
}

void store_note_chunk(struct store *store, const struct chunk_header *chunk)
{
	static const char *const losses[] = {
		[CHUNK_DESCRIPTIONS] = "some names and facts are missing",
		[CHUNK_TASKS] = "some tasks are not described",
		[CHUNK_CATALOGUE] = "the list of the program's functions is not whole",
		[CHUNK_CHECKPOINT] = "calls after it may be missing",
		[CHUNK_CALLS] = "calls are missing there, and those open then are marked lost",
	};

	pthread_mutex_lock(&store->damage_lock);

	bool is_known = map_get(&store->damaged, chunk->offset);

	map_put(&store->damaged, chunk->offset, true);
	store->has_gaps |= chunk->kind >= CHUNK_CHECKPOINT;
	pthread_mutex_unlock(&store->damage_lock);
	if (!is_known)
		store_note(store, "the trace is damaged at byte %" PRIu64 ": %s", chunk->offset,
			   losses[chunk->kind]);
}

static bool read_data(const struct store *store, void *into, size_t size, uint64_t offset)
{
	if (offset > store->data_size || size > store->data_size - offset)
		return false;
	if (store->data >= 0)
		return file_read_at(store->data, into, size, offset) == size;
	memcpy(into, store->memory.bytes + offset, size);
	return true;
}

static bool is_header_at(const struct chunk_header *header, uint64_t offset)
{
	return header->offset == offset && chunk_header_is_intact(header);
}

/* The offset of the next intact header, or the end of the data. */
static uint64_t search_header(const struct store *store, uint64_t offset,
			      struct chunk_header *header)
{
	const uint32_t magic = CHUNK_MAGIC;
	uint8_t bytes[SEARCH_STEP + sizeof(*header)];

	for (; offset + sizeof(*header) <= store->data_size; offset += SEARCH_STEP) {
		size_t size = MIN(sizeof(bytes), store->data_size - offset);

		if (!read_data(store, bytes, size, offset))
			continue;
		for (uint8_t *at = bytes;
		     (at = memmem(at, bytes + size - at, &magic, sizeof(magic))) &&
		     at + sizeof(*header) <= bytes + size;
		     at++) {
			memcpy(header, at, sizeof(*header));
			if (is_header_at(header, offset + (at - bytes)))
				return header->offset;
		}
	}
	return store->data_size;
}

static void add_block(struct store *store, const struct chunk_header *header)
{
	const struct stored_block *last = store->blocks.count ? vector_last(&store->blocks) : NULL;
	struct stored_block block = { *header, false, MAX(header->high, last ? last->reach : 0) };

	if (last && header->block <= last->header.block) {
		store_note_chunk(store, header);
		return;
	}
	if (last)
		block.follows_gap = header->block != last->header.block + 1;
	else
		block.follows_gap = !(header->flags & CHUNK_SECTION) ||
				    (header->block != 1 && !(header->flags & CHUNK_EXCERPT));
	if (block.follows_gap && !store->damage.count)
		store_note_chunk(store, header);
	store->has_gaps |= block.follows_gap;
	if (header->kind == CHUNK_CALLS) {
		store->start = MIN(store->start, header->low);
		store->calls += header->calls;
	}
	vector_push(&store->blocks, block);
}

static void add_chunk(struct store *store, const struct chunk_header *header)
{
	store->flags |= header->flags;
	store->functions = MAX(store->functions, header->functions);
	store->tasks = MAX(store->tasks, header->tasks);
	if (header->kind == CHUNK_CALLS || header->kind == CHUNK_CHECKPOINT)
		add_block(store, header);
	else
		vector_push(&store->others, *header);
}

struct index_reader {
	int file;
	uint64_t offset;
	size_t next, count;
	struct chunk_header headers[INDEX_STEP];
};

static bool find_in_index(struct index_reader *index, uint64_t offset, struct chunk_header *header)
{
	for (; index->file >= 0; index->next++) {
		if (index->next == index->count) {
			size_t size = file_read_at(index->file, index->headers,
						   sizeof(index->headers), index->offset);

			index->offset += size;
			index->next = 0;
			index->count = size / sizeof(*header);
			if (!index->count)
				return false;
		}
		*header = index->headers[index->next];
		if (chunk_header_is_intact(header) && header->offset >= offset)
			return header->offset == offset;
	}
	return false;
}

/* Returns whether the data ends with a whole chunk. */
static bool find_chunks(struct store *store, int index_file)
{
	struct index_reader index = { .file = index_file };
	struct chunk_header header;

	for (uint64_t offset = 0; offset < store->data_size;
	     offset += sizeof(header) + header.size) {
		if (!find_in_index(&index, offset, &header) &&
		    !(read_data(store, &header, sizeof(header), offset) &&
		      is_header_at(&header, offset))) {
			uint64_t found = search_header(store, offset, &header);

			if (found == store->data_size)
				return false;
			store_note(store,
				   "the trace is damaged from byte %" PRIu64 " to %" PRIu64
				   ": what was there is missing",
				   offset, found);
			offset = found;
		}
		if (offset + sizeof(header) + header.size > store->data_size)
			return false;
		add_chunk(store, &header);
	}
	return true;
}

static void judge_end(struct store *store, bool ends_whole)
{
	const struct file_header *header = &store->header;
	const char *fate = "calls that were open at its end are marked lost";

	if (header->checksum != file_header_checksum(header))
		store_note(store, "the trace's header is damaged, so it may not be whole: %s",
			   fate);
	else if (!header->finished)
		store_note(store,
			   "the trace is unfinished (its recorder was killed, or still runs): %s",
			   fate);
	else if (!ends_whole || header->data_size != store->data_size)
		store_note(store, "the trace is cut short or damaged at its end: %s", fate);
	else if (header->stop_cause)
		store_note(store,
			   "recording stopped early (%s): the last %" PRIu64
			   " calls are missing, and %s",
			   header->stop_cause == EFBIG ? "the size limit was reached"
						       : strerror((int)header->stop_cause),
			   header->lost_calls, fate);
	else
		store->is_complete = true;
}

static void survey(struct store *store, int index_file)
{
	pthread_mutex_init(&store->damage_lock, NULL);
	store->start = UINT64_MAX;
	judge_end(store, find_chunks(store, index_file));
	store->end = store->blocks.count ? vector_last(&store->blocks)->reach : 0;
	if (store->is_complete)
		store->end = MAX(store->end, store->header.end);
	store->start = MIN(store->start, store->end);
	store->id_limit = MIN(store->data_size, UINT32_MAX / MAX_IDS_PER_BYTE) * MAX_IDS_PER_BYTE;
	if (store->data < 0)
		store->id_limit = UINT32_MAX - 1;
	store->functions = MIN(store->functions, MIN(store->id_limit, MAX_FUNCTIONS));
}

bool store_is_present(const char *directory)
{
	return file_exists_in(directory, HEADER_FILE) || file_exists_in(directory, DATA_FILE);
}

bool store_open(struct store *store, const char *directory, struct error *error)
{
	trace_wait_until_finished(directory);

	uint64_t header_size = 0, index_size = 0;
	int header = file_open_in(directory, HEADER_FILE, &header_size);

	*store = (struct store){ 0 };
	if (header >= 0) {
		file_read_at(header, &store->header, sizeof(store->header), 0);
		close(header);
	}

	bool has_magic = !memcmp(store->header.magic, FILE_MAGIC, sizeof(FILE_MAGIC));

	if (has_magic && store->header.version > FORMAT_VERSION)
		return fail(error,
			    "'%s' is a trace of format version %" PRIu32
			    ", and this tracer reads version %d; use a newer tracer",
			    directory, store->header.version, FORMAT_VERSION);
	store->data = file_open_in(directory, DATA_FILE, &store->data_size);
	if (store->data < 0)
		return fail(error, "cannot read '%s/" DATA_FILE "': %s; name a trace with -d",
			    directory, strerror(errno));

	int index = file_open_in(directory, INDEX_FILE, &index_size);

	store->disk_size = header_size + store->data_size + index_size;
	survey(store, index);
	if (index >= 0)
		close(index);
	if (has_magic || store->blocks.count || store->others.count)
		return true;
	store_close(store);
	return fail(error, "'%s' is not a trace; name one with -d", directory);
}

void store_open_memory(struct store *store, struct memory_trace *memory)
{
	*store = (struct store){ .data = -1,
				 .memory = memory->data,
				 .data_size = memory->data.size,
				 .header = memory->header };
	survey(store, -1);
}

void store_close(struct store *store)
{
	if (store->data >= 0)
		close(store->data);
	buffer_free(&store->memory);
	vector_free(&store->blocks);
	vector_free(&store->others);
	vector_for_each(sentence, &store->damage)
		free((char *)*sentence);
	vector_free(&store->damage);
	map_free(&store->damaged);
	pthread_mutex_destroy(&store->damage_lock);
}

void stream_reader_start(struct stream_reader *reader, struct store *store,
			 const struct chunk_header *chunk)
{
	reader->store = store;
	reader->chunk = chunk;
	reader->offset = chunk->offset + sizeof(*chunk);
}

static bool take_stream_header(struct stream_reader *reader, struct stream_header *header)
{
	const struct chunk_header *chunk = reader->chunk;

	if (!read_data(reader->store, header, sizeof(*header), reader->offset))
		return false;
	reader->offset += sizeof(*header) + header->stored_size;
	return reader->offset <= chunk->offset + sizeof(*chunk) + chunk->size &&
	       header->size <= MAX_STREAM_SIZE && header->stored_size <= header->size;
}

static bool take_stored(struct stream_reader *reader, const struct stream_header *header,
			struct buffer *into)
{
	into->size = 0;

	uint8_t *bytes = buffer_room(into, header->stored_size);

	return read_data(reader->store, bytes, header->stored_size,
			 reader->offset - header->stored_size) &&
	       stream_checksum(header, bytes) == header->checksum;
}

static bool take_stream(struct stream_reader *reader, struct buffer *into)
{
	struct stream_header header;

	if (!take_stream_header(reader, &header))
		return false;

	bool is_compressed = header.stored_size != header.size;

	if (!take_stored(reader, &header, is_compressed ? &reader->stored : into))
		return false;
	if (is_compressed) {
		if (!reader->decompressor)
			reader->decompressor = ZSTD_createDCtx();
		into->size = 0;
		if (!reader->decompressor ||
		    ZSTD_decompressDCtx(reader->decompressor, buffer_room(into, header.size),
					header.size, reader->stored.bytes,
					header.stored_size) != header.size)
			return false;
	}
	into->size = header.size;
	return true;
}

static bool noting_failure(struct stream_reader *reader, bool is_intact)
{
	if (!is_intact)
		store_note_chunk(reader->store, reader->chunk);
	return is_intact;
}

bool stream_read(struct stream_reader *reader, struct buffer *into)
{
	return noting_failure(reader, take_stream(reader, into));
}

bool stream_verify(struct stream_reader *reader)
{
	struct stream_header header;

	return noting_failure(reader, take_stream_header(reader, &header) &&
					      take_stored(reader, &header, &reader->stored));
}

bool stream_skip(struct stream_reader *reader)
{
	struct stream_header header;

	return noting_failure(reader, take_stream_header(reader, &header));
}

void stream_reader_free(struct stream_reader *reader)
{
	ZSTD_freeDCtx(reader->decompressor);
	buffer_free(&reader->stored);
}

struct cut store_cut_before(const struct store *store, size_t index)
{
	if (index == store->blocks.count && store->is_complete)
		return (struct cut){ store->end, EXIT_OPEN };
	return (struct cut){ index ? store->blocks.items[index - 1].reach : 0, EXIT_LOST };
}

uint64_t store_horizon(const struct store *store, size_t index)
{
	uint64_t earliest = UINT64_MAX;

	for (size_t i = index; i < MIN(index + ORDER_WINDOW, store->blocks.count); i++)
		if (store->blocks.items[i].header.kind == CHUNK_CALLS)
			earliest = MIN(earliest, store->blocks.items[i].header.low);
	return earliest;
}

size_t store_find_block(const struct store *store, uint32_t number)
{
	size_t low = 0, high = store->blocks.count;

	while (low < high) {
		size_t middle = low + (high - low) / 2;

		if (store->blocks.items[middle].header.block < number)
			low = middle + 1;
		else
			high = middle;
	}
	return low;
}

struct restart restart_at(const struct store *store, size_t index)
{
	size_t first = index;

	while (first && !store->blocks.items[first].follows_gap)
		first--;
	return (struct restart){ .first_block = store->blocks.items[first].header.block,
				 .time = MIN(store_horizon(store, first), store->end),
				 .is_here = first == index };
}
