/* What a trace keeps besides calls, and how it treats the directory it is put in. */
#include <fcntl.h>
#include <sys/stat.h>
#include <unistd.h>

#include "tests/unit/listing.h"

static struct error error;

static struct trace_writer *start(const char *directory)
{
	return trace_writer_create(&(struct trace_writer_options){ .directory = directory },
				   &error);
}

static void record(const char *directory, const char *name)
{
	struct trace_writer *writer = start(directory);

	CHECK_THAT(writer, "%s", error.message);
	trace_set_fact(writer, "name", name);
	CHECK(trace_writer_finish(writer, 1, &error));
}

static void check_name(const char *directory, const char *name)
{
	struct trace *trace = open_trace(directory, NULL);
	listing nothing = list_walk(trace, (struct walk_options){ .order = WALK_BY_TASK });

	CHECK_TEXT(trace_fact(trace, "name"), name);
	CHECK_EQUAL(nothing.count, 0);
	check_visits(trace, &nothing);
	trace_close(trace);
}

static unsigned mode_of(const char *path)
{
	struct stat status;

	return stat(path, &status) == 0 ? status.st_mode & 0777 : 0;
}

static void write_file(const char *path, off_t offset, const char *text)
{
	int file = open(path, O_WRONLY | O_CREAT, 0644);

	CHECK_EQUAL(pwrite(file, text, strlen(text), offset), strlen(text));
	close(file);
}

static void check_replacing(void)
{
	record("a tr\xc3\xa4"
	       "ce",
	       "first");
	record("a tr\xc3\xa4"
	       "ce",
	       "second");
	check_name("a tr\xc3\xa4"
		   "ce.old",
		   "first");
	record("t", "first");
	record("t//", "second");
	record("t/.", "third");
	check_name("t/", "third");
	check_name("t.old", "second");
	CHECK(mode_of("t") == 0700 && mode_of("t/data") == 0600 && mode_of("t/header") == 0600);

	struct trace_writer *writer = start("t");

	CHECK(writer && !start("t") && strstr(error.message, "another tracer is recording"));
	trace_writer_discard(writer);
	check_name("t", "third");

	CHECK(mkdir("empty", 0755) == 0 && symlink("empty", "link") == 0);
	record("link", "linked");
	check_name("empty", "linked");
	CHECK(mode_of("empty") == 0700 && !mode_of("empty.old"));
}

static void check_refusals(void)
{
	CHECK(mkdir("mine", 0755) == 0);
	write_file("mine/data", 0, "precious");
	CHECK(!start("mine") && strstr(error.message, "is not a trace") && mode_of("mine/data"));
	CHECK(!trace_open("mine", NULL, &error) && strstr(error.message, "is not a trace"));
	CHECK(!start("mine/data") && mode_of("mine/data"));
	CHECK(!start("no/such") && strstr(error.message, "No such file"));
	CHECK(!trace_open("none", NULL, &error) && strstr(error.message, "there is no trace"));

	record("kept", "first");
	write_file("kept/notes", 0, "precious");
	record("kept", "second");
	CHECK(!start("kept") && strstr(error.message, "kept.old") && mode_of("kept.old/notes"));
	check_name("kept.old", "first");

	write_file("kept/header", 8, "\2");
	CHECK(!trace_open("kept", NULL, &error) && strstr(error.message, "version 2"));
}

static void check_descriptions(void)
{
	struct trace_writer *writer = start("described");
	uint32_t text = trace_add_text(writer, "select");
	size_t count;

	CHECK(trace_add_text(writer, "sleep") != text && trace_add_text(writer, "select") == text);
	trace_add_location(writer, &(struct location_info){ "main.f", "f.go", 300, 0 });
	trace_add_attachment(writer, ATTACHMENT_TYPE, UINT64_MAX,
			     (struct bytes){ (const uint8_t *)"a\0b", 3 });
	trace_set_fact(writer, "status", "running");
	trace_set_fact(writer, "host", "here");
	trace_writer_flush(writer);
	trace_set_fact(writer, "status", "done");
	trace_add_caveat(writer, "twice");
	trace_add_caveat(writer, "twice");
	for (int i = 0; i < 30000; i++)
		trace_add_to_catalogue(writer, "main.small", CATALOGUE_INLINED,
				       i % 2 ? "main.f" : NULL);
	CHECK(trace_writer_finish(writer, 1, &error));

	struct trace *trace = open_trace("described", NULL);
	struct bytes attached = trace_attachment(trace, ATTACHMENT_TYPE, UINT64_MAX);

	CHECK_TEXT(trace_text(trace, text), "select");
	CHECK_TEXT(trace_text(trace, 99), "");
	CHECK_EQUAL(trace_location(trace, 1)->line, 300);
	CHECK(attached.size == 3 && attached.data[2] == 'b');
	CHECK(!trace_attachment(trace, ATTACHMENT_SIGNATURE, UINT64_MAX).size);
	CHECK_TEXT(trace_facts(trace, &count)[0].value, "done");
	CHECK(count == 2 && trace_caveats(trace)->count == 1);
	CHECK_TEXT(trace_catalogue(trace, &count)[29999].detail, "main.f");
	CHECK_EQUAL(count, 30000);
	trace_close(trace);
}

int main(void)
{
	check_replacing();
	check_refusals();
	check_descriptions();
	return 0;
}
