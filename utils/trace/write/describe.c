/* Writes what is not a call or an event: functions, tasks, texts, facts and the catalogue. */
#include <xxhash.h>

#include "utils/trace/write/state.h"

#define DESCRIPTION_CHUNK_SIZE (256 << 10)
/* So few tasks that they keep within MAX_IDS_PER_BYTE however well they compress. */
#define TASK_CHUNK_SIZE (20 << 10)

static struct bytes pack(struct chunk_builder *chunk, struct description_stream *stream,
			 struct chunk_header header)
{
	chunk_begin(chunk);
	chunk_add_stream(chunk, buffer_bytes(&stream->bytes), CONTENT_REPEATS);
	stream->bytes.size = 0;
	stream->last_task = (struct description){ 0 };
	return chunk_end(chunk, header);
}

static void store_descriptions(struct trace_writer *writer)
{
	struct chunk_header header = { .kind = CHUNK_DESCRIPTIONS,
				       .functions = writer_function_count(writer) };

	if (writer->descriptions.bytes.size)
		writer_store(writer, pack(&writer->chunk, &writer->descriptions, header));
}

static void describe(struct trace_writer *writer, struct description description)
{
	description_add(&writer->descriptions, &description);
	if (writer->descriptions.bytes.size >= DESCRIPTION_CHUNK_SIZE)
		store_descriptions(writer);
}

static void add_function_flags(struct trace_writer *writer, bool called)
{
	buffer_add_byte(&writer->called, called);
	buffer_add_byte(&writer->described_as_called, called);
}

void describe_init(struct trace_writer *writer)
{
	add_function_flags(writer, true);
	pthread_mutex_init(&writer->catalogue.lock, NULL);
}

void describe_free(struct trace_writer *writer)
{
	vector_for_each(text, &writer->texts)
		free((char *)*text);
	vector_free(&writer->texts);
	map_free(&writer->text_ids);
	map_free(&writer->caveats);
	buffer_free(&writer->called);
	buffer_free(&writer->described_as_called);
	buffer_free(&writer->descriptions.bytes);
	buffer_free(&writer->tasks.bytes);
	buffer_free(&writer->catalogue.entries.bytes);
	buffer_free(&writer->catalogue.chunks);
	chunk_builder_free(&writer->catalogue.builder);
	pthread_mutex_destroy(&writer->catalogue.lock);
}

static bool has_room(struct trace_writer *writer, size_t count)
{
	if (count < MAX_FUNCTIONS)
		return true;
	trace_add_caveat(writer, "a trace holds at most 4194304 functions, processes, locations or "
				 "texts; the rest are left out");
	return false;
}

uint32_t trace_add_process(struct trace_writer *writer, const struct process_info *process)
{
	if (!has_room(writer, writer->processes))
		return 0;
	describe(writer, (struct description){ DESCRIBE_PROCESS, ++writer->processes,
					       .process = *process });
	return writer->processes;
}

uint32_t trace_add_function(struct trace_writer *writer, const struct function_info *function)
{
	static const struct function_info overflow = {
		.name = "<further functions>", .symbol = "", .module = "", .file = ""
	};
	uint32_t id = writer_function_count(writer) + 1;

	/* Every call needs a function, so the last id stands for all that do not fit. */
	if (!has_room(writer, id))
		function = &overflow;
	if (id > MAX_FUNCTIONS)
		return MAX_FUNCTIONS;
	add_function_flags(writer, false);
	describe(writer, (struct description){ DESCRIBE_FUNCTION, id, .function = *function });
	if (writer->filter)
		call_filter_add_function(writer->filter, function);
	return id;
}

uint32_t trace_add_location(struct trace_writer *writer, const struct location_info *location)
{
	if (!has_room(writer, writer->locations))
		return 0;
	describe(writer, (struct description){ DESCRIBE_LOCATION, ++writer->locations,
					       .location = *location });
	return writer->locations;
}

uint32_t trace_add_text(struct trace_writer *writer, const char *text)
{
	uint64_t key = XXH3_64bits(text, strlen(text)), id;

	for (; (id = map_get(&writer->text_ids, key)); key++)
		if (!strcmp(writer->texts.items[id - 1], text))
			return id;
	if (!has_room(writer, writer->texts.count))
		return 0;
	vector_push(&writer->texts, xstrdup(text));
	map_put(&writer->text_ids, key, writer->texts.count);
	describe(writer, (struct description){ DESCRIBE_TEXT, writer->texts.count, .text = text });
	return writer->texts.count;
}

void trace_add_attachment(struct trace_writer *writer, enum attachment_kind kind, uint64_t key,
			  struct bytes bytes)
{
	if (bytes.size > MAX_PAYLOAD_SIZE)
		trace_add_caveat(writer, "a description of values was over 8 MiB, and is left out");
	else
		describe(writer, (struct description){ DESCRIBE_ATTACHMENT, key,
						       .attachment = { kind, bytes } });
}

void trace_add_build_id(struct trace_writer *writer, const char *library, const char *id)
{
	trace_add_attachment(writer, ATTACHMENT_BUILD_ID, XXH3_64bits(library, strlen(library)),
			     (struct bytes){ (const uint8_t *)id, strlen(id) + 1 });
}

void trace_set_fact(struct trace_writer *writer, const char *key, const char *value)
{
	describe(writer, (struct description){ DESCRIBE_FACT, .fact = { key, value } });
}

void trace_add_caveat(struct trace_writer *writer, const char *sentence)
{
	uint64_t hash = XXH3_64bits(sentence, strlen(sentence));

	if (map_get(&writer->caveats, hash))
		return;
	map_put(&writer->caveats, hash, true);
	describe(writer, (struct description){ DESCRIBE_CAVEAT, .text = sentence });
}

void trace_add_gap(struct trace_writer *writer, const char *sentence, const struct buffer *names)
{
	struct buffer bytes = { 0 };

	buffer_add_byte(&bytes, 0);
	buffer_add(&bytes, names->bytes, names->size);
	/* Without its names it is a caveat like any other. */
	if (bytes.size <= MAX_PAYLOAD_SIZE)
		trace_add_attachment(writer, ATTACHMENT_GAP,
				     XXH3_64bits(sentence, strlen(sentence)), buffer_bytes(&bytes));
	trace_add_caveat(writer, sentence);
	buffer_free(&bytes);
}

static void pack_catalogue(struct catalogue_draft *catalogue)
{
	struct bytes chunk = pack(&catalogue->builder, &catalogue->entries,
				  (struct chunk_header){ .kind = CHUNK_CATALOGUE });

	buffer_add(&catalogue->chunks, chunk.data, chunk.size);
}

void trace_add_to_catalogue(struct trace_writer *writer, const char *name,
			    enum catalogue_status status, const char *detail)
{
	struct catalogue_draft *catalogue = &writer->catalogue;
	struct description entry = { DESCRIBE_CATALOGUE_ENTRY, .entry = { name, detail, status } };

	pthread_mutex_lock(&catalogue->lock);
	description_add(&catalogue->entries, &entry);
	if (catalogue->entries.bytes.size >= DESCRIPTION_CHUNK_SIZE)
		pack_catalogue(catalogue);
	pthread_mutex_unlock(&catalogue->lock);
}

void describe_store_catalogue(struct trace_writer *writer)
{
	struct catalogue_draft *catalogue = &writer->catalogue;

	pthread_mutex_lock(&catalogue->lock);
	if (catalogue->entries.bytes.size)
		pack_catalogue(catalogue);
	if (catalogue->chunks.size)
		writer_store(writer, buffer_bytes(&catalogue->chunks));
	buffer_free(&catalogue->chunks);
	pthread_mutex_unlock(&catalogue->lock);
}

static void store_tasks(struct trace_writer *writer, struct sink *snapshot)
{
	if (!writer->tasks.bytes.size)
		return;

	struct bytes chunk = pack(&writer->chunk, &writer->tasks, writer->tasks_header);

	if (snapshot)
		sink_add(snapshot, chunk);
	else
		writer_store(writer, chunk);
}

static void add_task(struct trace_writer *writer, const struct task_writer *task,
		     struct sink *snapshot)
{
	struct chunk_header *header = &writer->tasks_header;
	uint32_t goid = MIN(task->description.info.goid, UINT32_MAX);

	if (!writer->tasks.bytes.size)
		*header = (struct chunk_header){ .kind = CHUNK_TASKS,
						 .low = task->id,
						 .low_goid = goid };
	header->low = MIN(header->low, task->id);
	header->high = MAX(header->high, task->id);
	header->low_goid = MIN(header->low_goid, goid);
	header->high_goid = MAX(header->high_goid, goid);
	header->tasks = writer->task_count;
	description_add(&writer->tasks, &(struct description){ DESCRIBE_TASK, task->id,
							       .task = task->description });
	if (writer->tasks.bytes.size >= TASK_CHUNK_SIZE)
		store_tasks(writer, snapshot);
}

void describe_task(struct trace_writer *writer, const struct task_writer *task)
{
	add_task(writer, task, NULL);
}

void describe_live_tasks(struct trace_writer *writer, struct sink *snapshot)
{
	for (const struct task_writer *task = writer->first_task; task; task = task->next)
		add_task(writer, task, snapshot);
	store_tasks(writer, snapshot);
}

static void describe_first_calls(struct trace_writer *writer)
{
	const uint8_t *called = writer->called.bytes;
	uint8_t *described = writer->described_as_called.bytes;

	if (!memcmp(called, described, writer->called.size))
		return;
	for (size_t id = 1; id < writer->called.size; id++)
		if (called[id] != described[id]) {
			described[id] = true;
			describe(writer, (struct description){ .kind = DESCRIBE_CALLED, .id = id });
		}
}

void describe_store(struct trace_writer *writer)
{
	/* A ring describes its live tasks in each snapshot instead. */
	if (!writer->ring.capacity)
		for (struct task_writer *task = writer->first_undescribed; task; task = task->next)
			describe_task(writer, task);
	writer->first_undescribed = NULL;
	describe_first_calls(writer);
	store_descriptions(writer);
	store_tasks(writer, NULL);
}
