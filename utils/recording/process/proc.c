/* What /proc says of a process. */
#include "utils/recording/process/proc.h"

#include <dirent.h>
#include <errno.h>
#include <fcntl.h>
#include <signal.h>
#include <stdio.h>
#include <sys/stat.h>
#include <unistd.h>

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

bool is_in_inner_pid_namespace(pid_t tid)
{
	struct stat own;
	struct stat other;
	char path[64];

	snprintf(path, sizeof(path), "/proc/%d/ns/pid", tid);
	return stat("/proc/self/ns/pid", &own) == 0 && stat(path, &other) == 0 &&
	       own.st_ino != other.st_ino;
}

bool has_container_filter_only(pid_t tid)
{
	return filter_count_of(tid) == 1 &&
	       (filter_count_of(getpid()) == 1 || is_in_inner_pid_namespace(tid));
}

uint32_t innermost_id(pid_t tid)
{
	struct buffer status = { 0 };
	uint32_t id = (uint32_t)tid;
	char *ids = read_proc_file(tid, "status", &status)
			    ? strstr(buffer_text(&status), "\nNSpid:")
			    : NULL;

	for (ids = ids ? strchr(ids, '\t') : NULL; ids && *ids == '\t';)
		id = (uint32_t)strtoul(ids, &ids, 10);
	buffer_free(&status);
	return id;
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
