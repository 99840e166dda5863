/* Reads the header, the facts and the list of tasks of a uftrace.data directory. */
#include "utils/trace/uftrace/import.h"

#include <sys/wait.h>
#include <unistd.h>

#include "utils/base/file.h"
#include "utils/base/units.h"
#include "utils/trace/layout/chunk.h"
#include "utils/trace/uftrace/layout.h"
#include "utils/trace/uftrace/state.h"
#include "utils/trace/uftrace/text.h"

static const struct {
	const char *start, *key;
} facts[] = {
	{ "uftrace_version:", "program version" },
	{ "record_date:", "recorded on" },
	{ "cmdline:", "cmdline" },
	{ "cpuinfo:desc=", "cpu info" },
	{ "cpuinfo:nr_cpus=", "number of cpus" },
	{ "meminfo:", "memory info" },
	{ "loadinfo:", "system load" },
	{ "osinfo:kernel=", "kernel version" },
	{ "osinfo:hostname=", "hostname" },
	{ "osinfo:distro=", "distro" },
	{ "elapsed_time:", "elapsed time" },
	{ "usageinfo:ctxsw=", "context switch" },
	{ "usageinfo:pagefault=", "page fault" },
	{ "usageinfo:iops=", "disk iops" },
};

static bool read_header(const char *directory, struct info_header *header)
{
	uint64_t size;
	int file = file_open_in(directory, "info", &size);

	*header = (struct info_header){ 0 };
	if (file < 0)
		return false;
	file_read_at(file, header, sizeof(*header), 0);
	close(file);
	return !memcmp(header->magic, UFTRACE_MAGIC, sizeof(header->magic));
}

bool uftrace_is_present(const char *directory)
{
	return read_header(directory, &(struct info_header){ 0 });
}

static void set_exit_status(struct trace_writer *writer, int status)
{
	char *text = WIFSIGNALED(status) ? xasprintf("terminated by signal: %d", WTERMSIG(status))
					 : xasprintf("exited with code: %d", WEXITSTATUS(status));

	trace_set_fact(writer, "exit status", text);
	free(text);
}

/* Returns how long the recording took, or 0. */
static uint64_t import_facts(struct import *import, char *rest)
{
	uint64_t elapsed = 0;

	for (char *line; (line = text_next_line(&rest));) {
		const char *value;

		for (size_t i = 0; i < COUNT_OF(facts); i++)
			if ((value = text_after(line, facts[i].start)))
				trace_set_fact(import->writer, facts[i].key, value);
		if ((value = text_after(line, "elapsed_time:")))
			elapsed = text_time(value);
		else if ((value = text_after(line, "build_id:")))
			import->build_id = value;
		else if ((value = text_after(line, "exit_status:")))
			set_exit_status(import->writer, (int)strtol(value, NULL, 10));
	}
	return elapsed;
}

/* The value of " KEY=", or "". */
static char *field(char *line, const char *key)
{
	char *found = strstr(line, key);

	return found ? found + strlen(key) : line + strlen(line);
}

static uint32_t number_field(char *line, const char *key)
{
	return strtoul(field(line, key), NULL, 10);
}

/* A quoted path is a line's last field. This cuts the line at its end. */
static const char *path_field(char *line, const char *key)
{
	char *path = field(line, key), *quote = strrchr(path, '"');

	if (quote)
		*quote = '\0';
	return path;
}

static const struct imported_thread *import_thread(const struct import *import, uint32_t tid)
{
	uint32_t number = map_get(&import->thread_numbers, tid);

	return number && import->threads.count ? &import->threads.items[number - 1] : NULL;
}

static void add_thread(struct import *import, uint32_t tid, uint32_t pid, uint32_t parent_pid)
{
	if (import_thread(import, tid))
		return;
	vector_push(&import->threads,
		    (struct imported_thread){ .tid = tid, .pid = pid, .parent_pid = parent_pid });
	map_put(&import->thread_numbers, tid, import->threads.count);
}

static void add_image(struct import *import, struct imported_image made, uint32_t parent_pid)
{
	struct imported_image *image = xmemdup(&made, sizeof(made));
	struct imported_image *earlier = map_get_pointer(&import->last_images, made.pid);
	struct process_info process = {
		image->pid,   parent_pid,	 RUNTIME_C,
		image->start, image->executable, import->images.count ? "" : import->build_id
	};

	image->process = trace_add_process(import->writer, &process);
	if (earlier)
		earlier->later = image;
	else
		map_put_pointer(&import->first_images, image->pid, image);
	map_put_pointer(&import->last_images, image->pid, image);
	vector_push(&import->images, image);
	import->first_time = MIN(import->first_time, image->start);
	add_thread(import, image->pid, image->pid, parent_pid);
}

static void add_session(struct import *import, char *line, struct imported_image image)
{
	const char *id = field(line, " sid=");
	char *plain_id = xstrndup(id, strspn(id, "0123456789abcdef"));

	image.session = xcalloc(1, sizeof(*image.session));
	image.executable = path_field(line, " exename=\"");
	vector_push(&import->sessions, image.session);
	session_load_map(image.session, &import->files, plain_id);
	add_image(import, image, 0);
	free(plain_id);
}

static void add_fork(struct import *import, struct imported_image image, uint32_t parent_pid)
{
	const struct imported_image *parent = map_get_pointer(&import->last_images, parent_pid);

	if (!parent)
		return;
	image.session = parent->session;
	image.executable = parent->executable;
	add_image(import, image, parent_pid);
}

static void add_library(struct import *import, char *line)
{
	const struct imported_thread *thread = import_thread(import, number_field(line, " tid="));
	uint64_t start = strtoull(field(line, " base="), NULL, 16);
	const struct imported_image *image =
		thread ? map_get_pointer(&import->last_images, thread->pid) : NULL;

	if (image)
		session_add_library(image->session, &import->files, path_field(line, " libname=\""),
				    start);
}

static void import_tasks(struct import *import, char *rest)
{
	for (char *line; (line = text_next_line(&rest));) {
		struct imported_image image = { .start = text_time(field(line, " timestamp=")),
						.pid = number_field(line, " pid=") };

		if (text_after(line, "SESS "))
			add_session(import, line, image);
		else if (text_after(line, "FORK "))
			add_fork(import, image, number_field(line, " ppid="));
		else if (text_after(line, "TASK "))
			add_thread(import, number_field(line, " tid="), image.pid, 0);
		else if (text_after(line, "DLOP "))
			add_library(import, line);
	}
}

static void import_free(struct import *import)
{
	vector_for_each(session, &import->sessions) {
		session_free(*session);
		free(*session);
	}
	vector_for_each(image, &import->images)
		free(*image);
	vector_for_each(thread, &import->threads)
		vector_free(&thread->absences);
	vector_free(&import->sessions);
	vector_free(&import->images);
	vector_free(&import->threads);
	map_free(&import->first_images);
	map_free(&import->last_images);
	map_free(&import->thread_numbers);
	symbol_files_free(&import->files);
}

static void add_caveats(struct import *import, uint64_t features)
{
	if (features & FEATURE_VALUES)
		trace_add_caveat(import->writer,
				 "the arguments and results that uftrace recorded are not shown");
	if (features & FEATURE_KERNEL)
		trace_add_caveat(import->writer,
				 "the kernel functions that uftrace recorded are not shown");
	if (!import->images.count)
		trace_add_caveat(import->writer,
				 "task.txt is missing or damaged, so no calls can be shown");
}

bool uftrace_import(const char *directory, struct memory_trace *copy, struct error *error)
{
	struct info_header header;

	read_header(directory, &header);
	if (header.endian != LITTLE_ENDIAN_DATA || header.class != CLASS_64_BIT ||
	    header.version != UFTRACE_VERSION)
		return fail(error,
			    "'%s' is uftrace data, but not version %d from a 64-bit little-endian "
			    "machine; read it with uftrace",
			    directory, UFTRACE_VERSION);

	struct trace_writer *writer = trace_writer_create_in_memory(copy);
	struct import import = {
		.directory = directory,
		.writer = writer,
		.files = { directory, writer,
			   .is_relative = header.features & FEATURE_RELATIVE_SYMBOLS,
			   .has_sizes = header.features & FEATURE_SYMBOL_SIZES },
		.build_id = "",
		.first_time = UINT64_MAX,
	};
	struct bytes info = text_load(directory, "info"), tasks = text_load(directory, "task.txt");
	uint64_t elapsed =
		import_facts(&import, (char *)info.data + MIN(sizeof(header), info.size));

	import_tasks(&import, (char *)tasks.data);
	import.last_time = elapsed ? import.first_time + elapsed + NS_PER_SECOND : UINT64_MAX;
	add_caveats(&import, header.features);
	import_switches(&import);
	import_records(&import);
	trace_writer_finish(writer, import.end, error);
	import_free(&import);
	free((void *)info.data);
	free((void *)tasks.data);
	return true;
}
