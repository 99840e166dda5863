/*
 * Checksums stop plain mutation at the door, so an input is a list of edits to the headers and
 * unpacked streams of a sample trace, which is then sealed again and read.
 */
#include <fcntl.h>
#include <unistd.h>

#include "tests/fuzz/read_everything.h"
#include "tests/unit/script.h"
#include "utils/trace/read/store.h"

#define EDIT_SIZE 5

struct sample_chunk {
	struct chunk_header header;
	struct buffer streams[BLOCK_STREAMS];
	size_t count;
};

static VECTOR(struct sample_chunk) sample;
static struct file_header sample_header;
static struct filter *filters[4];

static void unpack(struct store *store, const struct chunk_header *header, size_t streams)
{
	struct sample_chunk chunk = { *header, .count = streams };
	struct stream_reader reader = { 0 };

	stream_reader_start(&reader, store, header);
	for (size_t i = 0; i < streams; i++)
		require(stream_read(&reader, &chunk.streams[i]));
	stream_reader_free(&reader);
	vector_push(&sample, chunk);
}

/* Two goroutines that wait for each other. */
static void add_costs_and_stacks(struct trace_writer *writer, uint64_t time)
{
	const struct usual_costs costs = { { 900, 700, 3000 }, 1500, 800, 5000 };
	uint32_t place = trace_add_location(writer, &(struct location_info){ "f2", "a.go", 2, 1 });
	struct task_writer *tasks[2];

	for (uint64_t key = 0; key < 2; key++) {
		trace_add_attachment(writer, ATTACHMENT_COST, key,
				     (struct bytes){ (const uint8_t *)&costs, sizeof(costs) });
		tasks[key] = trace_begin_task(writer, &(struct task_info){ .kind = TASK_GOROUTINE,
									   .process = 1,
									   .goid = 7 + key,
									   .parent = 1,
									   .is_from_timer = key,
									   .timer_set = time });
	}
	for (uint64_t i = 0; i < 2; i++) {
		const struct wait_info wait = { .blocked = 9,
						.object = 4 + i,
						.is_for_mutex = true,
						.stack = place,
						.holder = task_writer_id(tasks[!i]),
						.began_earlier = true };
		const struct task_event events[] = {
			{ EVENT_COST, time, .cost = { 3, 17 } },
			{ EVENT_SAMPLE, time, .sample = { place, 1, true } },
			{ EVENT_ALLOCATION, time, .allocated = { 48, 2 } },
			{ EVENT_ASSIST, time, .assist_time = 5 },
			{ EVENT_TRANSFER, time,
			  .transfer = { SOCKET_SENDS, SOCKET_DIALED, 1, 1, 1, 1, time, 9, 7 } },
			{ EVENT_STANDING, time, .wait = wait }
		};

		task_enter(tasks[i], time, 1, ORIGIN_ENTERED, (struct bytes){ 0 });
		for (size_t n = 0; n < COUNT_OF(events); n++)
			task_write_event(tasks[i], &events[n]);
	}
	task_end(tasks[0], time, false);
	task_end(tasks[1], time, false);
}

static void set_up(void)
{
	struct script script = random_script((struct script_shape){ 600, 3, 4, 5, 16, 6 });
	struct trace_writer *writer =
		write_script(&script, (struct trace_writer_options){ .directory = "sample" });
	const text_list f2 = { (const char *[]){ "f2" }, 1, 1 },
			goid = { (const char *[]){ "1002" }, 1, 1 };
	struct error error;
	struct store store;

	trace_set_fact(writer, "key", "value");
	trace_add_caveat(writer, "caveat");
	trace_add_location(writer, &(struct location_info){ "f1", "a.go", 1, 0 });
	add_costs_and_stacks(writer, script.end);
	trace_add_attachment(writer, ATTACHMENT_SIGNATURE, 1, value_bytes(&script.end));
	trace_add_to_catalogue(writer, "f13", CATALOGUE_INLINED, "f1");
	require(trace_writer_finish(writer, script.end, &error) &&
		store_open(&store, "sample", &error));
	vector_for_each(header, &store.others)
		unpack(&store, header, 1);
	vector_for_each(block, &store.blocks)
		unpack(&store, &block->header, BLOCK_STREAMS);
	sample_header = store.header;
	store_close(&store);
	vector_free(&script.actions);
	require(unlink("sample/" INDEX_FILE) == 0);
	filters[1] = filter_create(&(struct filter_options){ .only = f2, .time = "100ns" }, &error);
	filters[2] = filter_create(&(struct filter_options){ .callers = f2 }, &error);
	filters[3] =
		filter_create(&(struct filter_options){ .goids = goid, .follow = true }, &error);
}

static void edit_bytes(uint8_t *bytes, size_t size, const uint8_t *edit)
{
	if (size)
		bytes[(edit[2] | edit[3] << 8) % size] ^= edit[4];
}

/* Mostly not the counts of functions and tasks, whose high bytes make a run slow. */
static void edit_header(struct chunk_header *header, const uint8_t *edit)
{
	edit_bytes((uint8_t *)header,
		   edit[1] ? offsetof(struct chunk_header, functions) + 1 : sizeof(*header), edit);
}

/* Edits are exclusive-ors, so a second time undoes them. */
static void apply_edits(const uint8_t *edit, size_t size)
{
	for (; size >= EDIT_SIZE; edit += EDIT_SIZE, size -= EDIT_SIZE) {
		struct sample_chunk *chunk = &sample.items[edit[0] % sample.count];
		struct buffer *stream = &chunk->streams[edit[1] % chunk->count];

		if (edit[1] < 48)
			edit_header(&chunk->header, edit);
		else
			edit_bytes(stream->bytes, stream->size, edit);
	}
}

static void write_file(const char *path, const void *bytes, size_t size)
{
	int file = open(path, O_WRONLY);

	require(write(file, bytes, size) == (ssize_t)size && ftruncate(file, (off_t)size) == 0);
	close(file);
}

static void write_sample(void)
{
	static struct chunk_builder builder;
	struct buffer data = { 0 };

	vector_for_each(chunk, &sample) {
		chunk_begin(&builder);
		for (size_t i = 0; i < chunk->count; i++)
			chunk_add_stream(&builder, buffer_bytes(&chunk->streams[i]),
					 CONTENT_REPEATS);
		chunk_end(&builder, chunk->header);
		chunk_header_seal((struct chunk_header *)builder.bytes.bytes, data.size);
		buffer_add(&data, builder.bytes.bytes, builder.bytes.size);
	}
	sample_header.data_size = data.size;
	sample_header.checksum = file_header_checksum(&sample_header);
	write_file("sample/" HEADER_FILE, &sample_header, sizeof(sample_header));
	write_file("sample/" DATA_FILE, data.bytes, data.size);
	buffer_free(&data);
}

int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size)
{
	if (!sample.count)
		set_up();
	if (size < 2)
		return 0;
	apply_edits(data + 2, size - 2);
	write_sample();
	apply_edits(data + 2, size - 2);
	read_everything("sample", filters[data[0] % COUNT_OF(filters)], data[1]);
	return 0;
}
