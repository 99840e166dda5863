/*
 * Times the recorder alone: feed_recorder FIB_PROGRAM DIRECTORY WORKERS ROUNDS [idle].
 * 32 threads' streams are filled as if 64 goroutines ran main.fib and changed threads every 2,000
 * records, and only the draining is timed. With `idle` the first worker gives way to the others.
 * Prints the calls; and for each call after a first round, which takes memory and names the
 * function, the nanoseconds of wall time, of processor time, and of the first worker's.
 */
#include <inttypes.h>
#include <sched.h>
#include <stdio.h>

#include "utils/base/units.h"
#include "utils/recording/drain/drain.h"

#define THREADS 32
#define GOROUTINES 64
#define SLICE_RECORDS 2000
#define SLICES_IN_A_ROUND 64
#define FIB_OF 24
#define FRAME_BYTES 32
#define LEAST_GAP 36
#define SLICE_TICKS (SLICE_RECORDS * (LEAST_GAP + 8) + 1000)

struct goroutine {
	struct {
		int n, calls_made;
	} frames[FIB_OF + 1];
	int depth;
};

struct feed {
	struct channel channel;
	struct record *next[THREADS];
	struct goroutine goroutines[GOROUTINES];
	uint64_t stamp, slices, calls;
	uint32_t site, noise;
};

static struct record *claim_chunk(struct session *session)
{
	size_t word = 0;

	while (!~session->used_chunks[word])
		word++;

	size_t bit = (size_t)__builtin_ctzll(~session->used_chunks[word]);

	session->used_chunks[word] |= 1ULL << bit;
	return &session->chunks[(word * 64 + bit) * CHUNK_RECORDS];
}

static void put_note(struct record **next, enum note_type type, uint64_t stamp, uint64_t a)
{
	**next = (struct record){ site_word(RECORD_NOTE, type), stamp };
	memcpy(*next + 1, &(struct note){ .a = a }, sizeof(struct note));
	*next += note_length(type);
}

static struct record **room_for(struct feed *feed, size_t thread)
{
	struct session *session = feed->channel.session;
	struct record **next = &feed->next[thread];
	size_t index = (size_t)(*next - session->chunks);

	if (index % CHUNK_RECORDS + 10 < CHUNK_RECORDS)
		return next;

	struct record *fresh = claim_chunk(session);
	uint64_t chunk = (uint64_t)(fresh - session->chunks) / CHUNK_RECORDS;

	*chunk_link(session, (uint32_t)(index / CHUNK_RECORDS)) = chunk;
	put_note(next, NOTE_NEXT_CHUNK, 0, chunk);
	session->backlog++;
	*next = fresh;
	return next;
}

static uint64_t next_word(struct feed *feed, struct goroutine *goroutine)
{
	int depth = goroutine->depth;
	bool enters = !depth ||
		      (goroutine->frames[depth].n >= 2 && goroutine->frames[depth].calls_made < 2);

	if (enters) {
		goroutine->frames[depth + 1].n =
			depth ? goroutine->frames[depth].n - ++goroutine->frames[depth].calls_made
			      : FIB_OF;
		goroutine->frames[++depth].calls_made = 0;
		feed->calls++;
	}
	goroutine->depth = depth - !enters;
	return frame_key(-(uint64_t)depth * FRAME_BYTES) |
	       site_word(enters ? RECORD_ENTER : RECORD_EXIT, feed->site);
}

static void fill_slice(struct feed *feed, size_t thread)
{
	uint64_t index = (thread + 23 * feed->slices) % GOROUTINES, stamp = feed->stamp + thread;

	put_note(room_for(feed, thread), NOTE_RESUME, stamp, index + 1);
	for (int i = 0; i < SLICE_RECORDS; i++) {
		feed->noise = feed->noise * 1664525 + 1013904223;
		stamp += LEAST_GAP + (feed->noise >> 29);
		*(*room_for(feed, thread))++ =
			(struct record){ next_word(feed, &feed->goroutines[index]), stamp };
	}
	put_note(room_for(feed, thread), NOTE_YIELD, stamp + LEAST_GAP, index + 1);
}

static void fill_round(struct feed *feed)
{
	for (int i = 0; i < SLICES_IN_A_ROUND; i++, feed->slices++, feed->stamp += SLICE_TICKS)
		for (size_t thread = 0; thread < THREADS; thread++)
			fill_slice(feed, thread);
	for (uint32_t thread = 0; thread < THREADS; thread++) {
		feed->channel.session->streams[thread].position =
			(uint32_t)(uintptr_t)feed->next[thread];
		channel_free_spares(&feed->channel, thread);
	}
}

static void open_streams(struct feed *feed)
{
	struct session *session = feed->channel.session;

	for (uint32_t thread = 0; thread < THREADS; thread++) {
		feed->next[thread] = claim_chunk(session);
		session->streams[thread].origin =
			(struct stream_origin){ .chunks_address =
							(uint32_t)(uintptr_t)session->chunks,
						.first_chunk = thread,
						.pid = 1,
						.tid = 1 + thread,
						.image = 1,
						.start = feed->stamp };
		session->streams[thread].ready = 1;
		session->used_streams[0] |= 1ULL << thread;
	}
}

static void check(bool is_done, const struct error *error)
{
	if (is_done)
		return;
	fprintf(stderr, "feed_recorder: %s\n", error->message);
	exit(1);
}

static uint32_t load_program(struct installer *installer, const char *path)
{
	static struct image image = { .id = 1, .lineage = 1, .scheduler = RUNTIME_GC };
	struct error error = { "the program has no main.fib" };
	struct binary_symbol fib;

	installer->planner = planner_create(&(struct plan_options){ .events = true }, &error);

	struct plan_file *file = planner_open(installer->planner, path, path, true, &error);

	check(file && planner_check_program(installer->planner, file, &error) &&
		      binary_find_symbol(file->binary, "main.fib", &fib),
	      &error);
	image.go = go_runtime_read(file->binary, &error);
	vector_push(&image.modules, (struct loaded_module){ .file = file, .runtime = RUNTIME_GC });
	vector_push(&installer->images, &image);
	return plan_of(file, binary_function_at(file->binary, fib.address))->site;
}

static void add_clocks(uint64_t spent[3], int sign)
{
	const clockid_t clocks[] = { CLOCK_MONOTONIC, CLOCK_PROCESS_CPUTIME_ID,
				     CLOCK_THREAD_CPUTIME_ID };

	for (size_t i = 0; i < COUNT_OF(clocks); i++)
		spent[i] += (uint64_t)sign * clock_time(clocks[i]);
}

int main(int argc, char **argv)
{
	static struct feed feed;
	struct installer installer = { .channel = &feed.channel };
	struct error error = { "give FIB_PROGRAM DIRECTORY WORKERS ROUNDS [idle]" };
	struct timeline timeline;
	uint64_t spent[3] = { 0 }, early_calls = 0, workers = 0, rounds = 0;

	check(argc > 4 && parse_count(argv[3], &workers) && workers &&
		      parse_count(argv[4], &rounds) &&
		      channel_open(&feed.channel, -1, channel_chunks_allowed(0), &error),
	      &error);

	struct staffing staffing = { workers_create(), (unsigned)workers };

	timeline_start(&timeline, CLOCK_KIND_COUNTER);
	feed.site = load_program(&installer, argv[1]);
	feed.stamp = timeline_now(&timeline);
	open_streams(&feed);
	workers_employ(staffing.workers, staffing.count);
	if (argc > 5)
		sched_setscheduler(0, SCHED_IDLE, &(struct sched_param){ 0 });

	struct trace_writer *writer = trace_writer_create(
		&(struct trace_writer_options){ .directory = argv[2], .workers = staffing.workers },
		&error);

	check(writer, &error);

	struct call_builder *builder = builder_create(&installer, &timeline, writer, NULL,
						      &(time_limit_list){ 0 }, staffing.workers);
	struct drain *drain = drain_create(&installer, &timeline, builder, staffing);

	for (uint64_t round = 0; round <= rounds; round++) {
		if (round == 1) {
			memset(spent, 0, sizeof(spent));
			early_calls = feed.calls;
		}
		fill_round(&feed);
		add_clocks(spent, -1);
		builder_begin_round(builder, drain_begin_round(drain), UINT64_MAX);
		drain_finish_round(drain, false);
		trace_writer_flush(writer);
		add_clocks(spent, 1);
	}
	builder_end_all_processes(builder, monotonic_time());
	check(!feed.channel.is_damaged, &(struct error){ "the streams made no sense" });
	check(trace_writer_finish(writer, monotonic_time(), &error), &error);
	printf("%" PRIu64, feed.calls);
	for (size_t i = 0; i < COUNT_OF(spent); i++)
		printf(" %.3f", (double)spent[i] / (double)(feed.calls - early_calls));
	putchar('\n');
	return 0;
}
