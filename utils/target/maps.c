/* A process's memory map. */
#include "utils/target/maps.h"

#include <dirent.h>
#include <errno.h>
#include <fcntl.h>
#include <signal.h>
#include <stdio.h>
#include <unistd.h>

#include "utils/target/target.h"

/* Lower addresses stay unmapped, so that an index into a null array still faults. */
#define LOWEST_PLACE ((uint64_t)1 << 28)

bool read_proc_file(pid_t pid, const char *name, struct buffer *contents)
{
	enum {
		STEP = 16384
	};
	char path[64];
	ssize_t got = 0;

	snprintf(path, sizeof(path), "/proc/%d/%s", pid, name);

	int descriptor = open(path, O_RDONLY | O_CLOEXEC);

	if (descriptor < 0)
		return false;
	while ((got = read(descriptor, buffer_room(contents, STEP), STEP)) > 0)
		contents->size += (size_t)got;
	close(descriptor);
	return got == 0;
}

uint64_t status_number(pid_t pid, const char *field, int base)
{
	struct buffer status = { 0 };
	char label[32];
	int length = snprintf(label, sizeof(label), "\n%s:", field);
	const char *line =
		read_proc_file(pid, "status", &status) ? strstr(buffer_text(&status), label) : NULL;
	uint64_t number = line ? strtoull(line + length, NULL, base) : 0;

	buffer_free(&status);
	return number;
}

uint64_t filter_count_of(pid_t tid)
{
	if (!status_number(tid, "Seccomp", 10))
		return 0;

	uint64_t count = status_number(tid, "Seccomp_filters", 10);

	return MAX(count, 1);
}

bool process_is_gone(uint32_t pid)
{
	return kill((pid_t)(pid & INT32_MAX), 0) != 0 && errno == ESRCH;
}

bool list_threads(pid_t pid, id_list *threads)
{
	char path[64];

	snprintf(path, sizeof(path), "/proc/%d/task", pid);

	DIR *tasks = opendir(path);

	if (!tasks)
		return false;
	for (const struct dirent *entry; (entry = readdir(tasks));)
		if (entry->d_name[0] != '.')
			vector_push(threads, (pid_t)strtol(entry->d_name, NULL, 10));
	closedir(tasks);
	return true;
}

bool list_children(pid_t pid, id_list *children)
{
	struct buffer list = { 0 };
	char name[64];

	snprintf(name, sizeof(name), "task/%d/children", pid);

	bool is_read = read_proc_file(pid, name, &list);
	char *rest = buffer_text(&list);

	for (long child; (child = strtol(rest, &rest, 10)) > 0;)
		vector_push(children, (pid_t)child);
	buffer_free(&list);
	return is_read;
}

static char *next_field(char *text)
{
	text += strcspn(text, " ");
	return text + strspn(text, " ");
}

/* start-end permissions offset device inode path */
static struct mapping parse_mapping(char *line)
{
	static const char deleted[] = " (deleted)";
	struct mapping mapping = { .start = strtoull(line, &line, 16) };

	mapping.end = strtoull(line + (*line == '-'), &line, 16);
	line = next_field(line);
	mapping.is_readable = line[0] == 'r';
	mapping.is_writable = memchr(line, 'w', strcspn(line, " "));
	mapping.is_executable = memchr(line, 'x', strcspn(line, " "));
	line = next_field(line);
	mapping.offset = strtoull(line, NULL, 16);
	line = next_field(next_field(line));
	mapping.inode = strtoull(line, NULL, 10);
	line = next_field(line);

	size_t length = strlen(line);

	mapping.is_deleted = length >= sizeof(deleted) &&
			     strcmp(line + length - (sizeof(deleted) - 1), deleted) == 0;
	if (mapping.is_deleted)
		line[length - (sizeof(deleted) - 1)] = '\0';
	mapping.path = line;
	return mapping;
}

bool maps_read(struct maps *maps, pid_t pid, struct error *error)
{
	maps->mappings.count = maps->text.size = 0;
	if (!read_proc_file(pid, "maps", &maps->text))
		return fail(error,
			    "cannot read the memory map of process %d: %s; tracer needs /proc, "
			    "and must run as the process's user",
			    pid, strerror(errno));

	char *rest = buffer_text(&maps->text);

	for (char *line; (line = strsep(&rest, "\n")) && *line;)
		vector_push(&maps->mappings, parse_mapping(line));
	return true;
}

void maps_free(struct maps *maps)
{
	vector_free(&maps->mappings);
	buffer_free(&maps->text);
}

const struct mapping *maps_find(const struct maps *maps, const char *path)
{
	vector_for_each(mapping, &maps->mappings)
		if (strcmp(mapping->path, path) == 0)
			return mapping;
	return NULL;
}

/*
 * Prefers the nearest place below the module. Above it, the farthest place is taken, since the
 * program's heap grows from its end. The room into which the stack grows is never taken, nor that
 * which a sanitizer has yet to claim.
 */
uint64_t maps_free_place(const struct maps *maps, uint64_t start, uint64_t end, uint64_t size,
			 uint64_t reach)
{
	uint64_t lowest = ALIGN_UP(MAX(end > reach ? end - reach : 0, LOWEST_PLACE), PAGE_BYTES);
	uint64_t highest =
		ALIGN_DOWN(end < SANITIZER_SHADOW_START ? MIN(start + reach, SANITIZER_SHADOW_START)
							: start + reach,
			   PAGE_BYTES);
	uint64_t below = 0;
	uint64_t above = 0;
	uint64_t gap_start = 0;

	vector_for_each(mapping, &maps->mappings) {
		uint64_t low = MAX(gap_start, lowest);
		uint64_t high = MIN(mapping->start, highest);
		bool is_under_stack =
			strcmp(mapping->path, "[stack]") == 0 && high == mapping->start;

		if (low < high && high - low >= size && !is_under_stack)
			*(high <= start ? &below : &above) = high - size;
		gap_start = mapping->end;
	}
	return below ? below : above;
}
