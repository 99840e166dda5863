/* A trace that is cut, damaged, unfinished or only a ring's worth shows true calls, and says so. */
#include <fcntl.h>
#include <signal.h>
#include <sys/resource.h>
#include <sys/stat.h>
#include <unistd.h>

#include "tests/unit/listing.h"
#include "utils/base/map.h"

struct truth {
	struct script script;
	listing lines;
	struct map exits; /* by start time */
};

static struct truth make_truth(struct script_shape shape)
{
	struct truth truth = { .script = random_script(shape) };

	truth.lines = list_script(&truth.script);
	vector_for_each(line, &truth.lines)
		if (line->kind == STEP_EXIT)
			map_put_pointer(&truth.exits, line->start, line);
	return truth;
}

static void truth_free(struct truth *truth)
{
	vector_free(&truth->script.actions);
	vector_free(&truth->lines);
	map_free(&truth->exits);
}

/* Returns how many calls are whole. */
static size_t check_calls_are_true(struct trace *trace, const struct truth *truth,
				   const listing *lines)
{
	size_t whole = 0;

	vector_for_each(line, lines) {
		if (line->kind != STEP_EXIT || line->origin != ORIGIN_ENTERED)
			continue;

		const struct line *real = map_get_pointer(&truth->exits, line->start);
		const struct trace_task *task = trace_task(trace, line->task);
		struct line seen = *line;

		CHECK(real && real->path == line->path && real->args == line->args);
		CHECK(task->missing || task->info.goid == 1000 + real->task);
		seen.task = real->task;
		if (line->exit != EXIT_LOST) {
			CHECK(!memcmp(&seen, real, sizeof(seen)));
			whole++;
		}
	}
	return whole;
}

/* Returns how many calls are whole. */
static size_t check_honest(const struct truth *truth, bool must_say)
{
	struct trace *trace = open_trace("trace", NULL);
	listing lines = list_by_task(trace, (struct walk_options){ .order = random_one_in(4) });
	size_t whole = check_calls_are_true(trace, truth, &lines);

	if (trace_damage(trace)->count == 0) {
		CHECK(!must_say);
		check_listing("undamaged", lines, &truth->lines);
	} else {
		vector_free(&lines);
	}
	if (random_one_in(16)) {
		lines = list_walk(trace, (struct walk_options){ 0 });
		check_visits(trace, &lines);
		vector_free(&lines);
	}
	trace_close(trace);
	return whole;
}

static void flip(int file, off_t offset, uint8_t bits)
{
	uint8_t byte;

	CHECK_EQUAL(pread(file, &byte, 1, offset), 1);
	byte ^= bits;
	CHECK_EQUAL(pwrite(file, &byte, 1, offset), 1);
}

static void check_flips(const struct truth *truth, const char *path, off_t from, off_t stride)
{
	int file = open(path, O_RDWR);
	off_t size = lseek(file, 0, SEEK_END);

	for (off_t offset = from; offset < size; offset += 1 + random_below(2 * stride - 1)) {
		uint8_t bits = 1 << random_below(8);

		flip(file, offset, bits);
		check_honest(truth, !strcmp(path, "trace/header"));
		flip(file, offset, bits);
	}
	close(file);
}

static void check_cuts(const struct truth *truth, off_t stride)
{
	size_t last_whole = SIZE_MAX;
	struct stat status;

	CHECK(stat("trace/data", &status) == 0);
	for (off_t size = status.st_size - 1; size >= 0; size -= stride) {
		CHECK(truncate("trace/data", size) == 0);

		size_t whole = check_honest(truth, true);

		CHECK(whole <= last_whole);
		CHECK(whole || size < status.st_size * 9 / 10);
		last_whole = whole;
	}
}

static void check_every_byte(void)
{
	struct truth truth = make_truth((struct script_shape){ 100, 3, 4, 6, 20, 6 });

	record_script(&truth.script, (struct trace_writer_options){ .directory = "trace" });
	check_flips(&truth, "trace/header", 12, 1); /* before it is the version */
	check_flips(&truth, "trace/index", 0, 1);
	check_flips(&truth, "trace/data", 0, 1);
	CHECK(unlink("trace/index") == 0);
	check_flips(&truth, "trace/data", 0, 3);
	check_cuts(&truth, 1);
	truth_free(&truth);
}

/* With many sections, damage costs the calls of one of them. */
static void check_recovery(void)
{
	struct truth truth = make_truth((struct script_shape){ 3000, 3, 5, 6, 20, 8 });
	struct stat status;

	record_script(&truth.script, (struct trace_writer_options){ .directory = "trace" });
	check_flips(&truth, "trace/data", 0, 150);

	size_t all = check_honest(&truth, false);
	int file = open("trace/data", O_RDWR);

	CHECK(unlink("trace/index") == 0 && fstat(file, &status) == 0);
	CHECK_EQUAL(pwrite(file, (char[600]){ 0 }, 600, status.st_size / 4), 600);
	close(file);
	CHECK(check_honest(&truth, true) > all / 2);
	truth_free(&truth);
}

static void check_unfinished_and_full(void)
{
	struct truth truth = make_truth((struct script_shape){ 20000, 4, 8, 10, 100, 8 });
	struct trace_writer_options options = { .directory = "trace" };
	struct trace_writer *writer = write_script(&truth.script, options);
	struct error error;
	char lost[64];

	trace_writer_flush(writer);
	CHECK(check_honest(&truth, true) + 100 > truth.exits.count);
	CHECK(trace_writer_finish(writer, truth.script.end, &error));

	options.max_size = 30000;
	writer = write_script(&truth.script, options);
	trace_set_fact(writer, "exit status", "0");
	CHECK(!trace_writer_finish(writer, truth.script.end, &error));
	CHECK(check_honest(&truth, true));

	struct trace *trace = open_trace("trace", NULL);

	snprintf(lost, sizeof(lost), "the last %" PRIu64 " calls",
		 truth.exits.count - trace_summary(trace)->calls);
	CHECK(strstr(error.message, lost) && strstr(trace_damage(trace)->items[0], lost));
	CHECK(trace_summary(trace)->size <= options.max_size);
	CHECK_TEXT(trace_fact(trace, "exit status"), "0");
	trace_close(trace);
	truth_free(&truth);
}

/* A limit that comes after the writer has looked makes a write fail half-way, as on a full disk. */
static void check_failed_write(void)
{
	struct truth truth = make_truth((struct script_shape){ 5000, 4, 8, 10, 1000000, 8 });
	struct trace_writer *writer =
		write_script(&truth.script, (struct trace_writer_options){ .directory = "trace" });
	struct rlimit usual;
	struct error error;

	signal(SIGXFSZ, SIG_IGN);
	CHECK(getrlimit(RLIMIT_FSIZE, &usual) == 0);
	CHECK(setrlimit(RLIMIT_FSIZE, &(struct rlimit){ 3000, usual.rlim_max }) == 0);

	bool is_whole = trace_writer_finish(writer, truth.script.end, &error);

	CHECK(setrlimit(RLIMIT_FSIZE, &usual) == 0 && !is_whole);
	check_honest(&truth, true);

	struct trace *trace = open_trace("trace", NULL);

	CHECK(strstr(trace_damage(trace)->items[0], "recording stopped early"));
	trace_close(trace);
	truth_free(&truth);
}

static void check_snapshot(const struct truth *truth, const char *directory, bool is_excerpt)
{
	struct trace *trace = open_trace(directory, NULL);
	listing lines = list_walk(trace, (struct walk_options){ 0 });
	size_t whole = check_calls_are_true(trace, truth, &lines), open = 0;

	CHECK(is_excerpt ? whole && whole < truth->exits.count : whole == truth->exits.count);
	CHECK_EQUAL(trace_caveats(trace)->count, is_excerpt);
	vector_for_each(line, &lines) {
		open += line->kind == STEP_EXIT && line->exit == EXIT_OPEN;
		CHECK(line->time >= trace_summary(trace)->start &&
		      !trace_task(trace, line->task)->missing);
	}
	vector_for_each(line, &truth->lines)
		open -= line->kind == STEP_EXIT && line->exit == EXIT_OPEN;
	CHECK_EQUAL(open, 0);
	check_visits(trace, &lines);
	sort_by_task(&lines);
	check_listing("snapshot by task",
		      list_walk(trace, (struct walk_options){ .order = WALK_BY_TASK }), &lines);
	CHECK(!trace_damage(trace)->count);
	vector_free(&lines);
	trace_close(trace);
}

static void check_ring(uint64_t size, bool is_excerpt)
{
	struct truth truth = make_truth(random_shape(20000));
	struct trace_writer *writer =
		write_script(&truth.script, (struct trace_writer_options){ .directory = "ring",
									   .ring_size = size });
	struct error error;

	CHECK(trace_writer_snapshot(writer, "ring/snapshot", truth.script.end, &error));
	CHECK(trace_writer_finish(writer, truth.script.end, &error));
	check_snapshot(&truth, "ring/snapshot", is_excerpt);
	check_snapshot(&truth, "ring", is_excerpt);
	truth_free(&truth);
}

int main(void)
{
	check_every_byte();
	check_recovery();
	check_unfinished_and_full();
	check_failed_write();
	for (int round = 0; round < 6; round++)
		check_ring(1 + random_below(40000), true);
	check_ring(64 << 20, false);
	return 0;
}
