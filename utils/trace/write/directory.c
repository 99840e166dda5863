/* Makes room for a trace: its directory, its files, the lock, and the trace that was there. */
#include "utils/trace/write/directory.h"

#include <dirent.h>
#include <errno.h>
#include <fcntl.h>
#include <libgen.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/file.h>
#include <sys/stat.h>
#include <unistd.h>

#include "utils/base/alloc.h"
#include "utils/base/file.h"
#include "utils/trace/layout/chunk.h"
#include "utils/trace/layout/finishing.h"

#define PARENT_LOCK_TRIES 2000
#define PARENT_LOCK_PAUSE_US 1000

enum content {
	IS_ABSENT,
	HOLDS_NOTHING,
	HOLDS_TRACE,
	HOLDS_TRACE_AND_MORE,
	HOLDS_RECORDING,
	IS_FOREIGN,
};

static const char *const trace_files[] = { DATA_FILE, INDEX_FILE, HEADER_FILE, SUITE_FILE };

static bool is_trace_file(const char *name)
{
	for (size_t i = 0; i < COUNT_OF(trace_files); i++)
		if (!strcmp(name, trace_files[i]))
			return true;
	return false;
}

static struct dirent *next_entry(DIR *listing)
{
	struct dirent *entry;

	do
		entry = readdir(listing);
	while (entry && (!strcmp(entry->d_name, ".") || !strcmp(entry->d_name, "..")));
	return entry;
}

static DIR *open_listing(int parent, const char *name)
{
	int folder = openat(parent, name, O_RDONLY | O_DIRECTORY | O_NOFOLLOW | O_CLOEXEC);

	return folder < 0 ? NULL : fdopendir(folder);
}

static enum content judge_by_header(int folder)
{
	int file = openat(folder, HEADER_FILE, O_RDONLY | O_NONBLOCK | O_CLOEXEC);
	enum content content = IS_FOREIGN;
	char magic[sizeof(FILE_MAGIC)];

	if (file < 0)
		return content;
	if (pread(file, magic, sizeof(magic), 0) == sizeof(magic) &&
	    !memcmp(magic, FILE_MAGIC, sizeof(magic))) {
		bool locked = flock(file, LOCK_SH | LOCK_NB) < 0 && errno == EWOULDBLOCK;

		content = locked ? HOLDS_RECORDING : HOLDS_TRACE;
	}
	close(file);
	return content;
}

/* Snapshots are traces within a trace, and so are a suite's. */
static enum content judge(int parent, const char *name, bool may_nest)
{
	DIR *listing = open_listing(parent, name);

	if (!listing)
		return errno == ENOENT ? IS_ABSENT : IS_FOREIGN;

	bool is_suite = faccessat(dirfd(listing), SUITE_FILE, F_OK, 0) == 0;
	enum content content = is_suite ? HOLDS_TRACE : judge_by_header(dirfd(listing));
	bool empty = true;

	for (struct dirent *entry; (entry = next_entry(listing));) {
		empty = false;
		if (content != HOLDS_TRACE)
			break;
		if (is_trace_file(entry->d_name))
			continue;

		enum content inner = may_nest || is_suite
					     ? judge(dirfd(listing), entry->d_name, false)
					     : IS_FOREIGN;

		if (inner != HOLDS_TRACE)
			content =
				is_suite && inner == HOLDS_RECORDING ? inner : HOLDS_TRACE_AND_MORE;
	}
	closedir(listing);
	return empty ? HOLDS_NOTHING : content;
}

static void empty_trace(int parent, const char *name)
{
	DIR *listing = open_listing(parent, name);

	if (!listing)
		return;
	for (struct dirent *entry; (entry = next_entry(listing));)
		if (judge(dirfd(listing), entry->d_name, false) == HOLDS_TRACE) {
			empty_trace(dirfd(listing), entry->d_name);
			unlinkat(dirfd(listing), entry->d_name, AT_REMOVEDIR);
		}
	for (size_t i = 0; i < COUNT_OF(trace_files); i++)
		unlinkat(dirfd(listing), trace_files[i], 0);
	closedir(listing);
}

static bool move_aside(const char *path, struct error *error)
{
	char *old = xasprintf("%s.old", path);
	enum content content = judge(AT_FDCWD, old, true);
	bool good = content <= HOLDS_TRACE;

	if (content == HOLDS_TRACE)
		empty_trace(AT_FDCWD, old);
	if (!good)
		error_set(error,
			  "'%s' is in the way, and is not just an old trace; move it, or name "
			  "another directory with -d",
			  old);
	else if (rename(path, old) < 0)
		good = fail(error, "cannot rename '%s' to '%s': %s; name another directory with -d",
			    path, old, strerror(errno));
	free(old);
	return good;
}

static bool make_room(struct trace_directory *directory, struct error *error)
{
	const char *path = directory->path;
	enum content content = judge(AT_FDCWD, path, false);

	if (content == HOLDS_RECORDING)
		return fail(error,
			    "another tracer is recording into '%s'; wait for it, or name another "
			    "directory with -d",
			    path);
	if (content == IS_FOREIGN && access(path, R_OK) == 0)
		return fail(error,
			    "'%s' exists and is not a trace, so it is left alone; name another "
			    "directory with -d",
			    path);
	directory->moved_earlier = content == HOLDS_TRACE || content == HOLDS_TRACE_AND_MORE;
	if (directory->moved_earlier && !move_aside(path, error))
		return directory->moved_earlier = false;
	if (content == HOLDS_NOTHING) {
		/* In a directory of someone else's, the files' own mode has to do. */
		(void)chmod(path, 0700);
		return true;
	}
	directory->created = mkdir(path, 0700) == 0;
	return directory->created ||
	       fail(error, "cannot create the directory '%s': %s; name another with -d", path,
		    strerror(errno));
}

static int create_file(const struct trace_directory *directory, const char *name)
{
	char *path = xasprintf("%s/%s", directory->path, name);
	int file = open(path, O_WRONLY | O_CREAT | O_EXCL | O_CLOEXEC, 0600);

	free(path);
	return file;
}

static bool create_files(struct trace_directory *directory)
{
	struct file_header header = { .magic = FILE_MAGIC, .version = FORMAT_VERSION };

	/* A file system without locks still has O_EXCL. */
	(void)flock(directory->header, LOCK_EX | LOCK_NB);
	header.checksum = file_header_checksum(&header);
	errno = ENOSPC; /* which is what a short write means */
	return write(directory->header, &header, sizeof(header)) == sizeof(header) &&
	       (directory->data = create_file(directory, DATA_FILE)) >= 0 &&
	       (directory->index = create_file(directory, INDEX_FILE)) >= 0;
}

/* Makes looking, renaming and creating one step. Others may lock a directory too: never hang. */
static int lock_parent(const char *path)
{
	char *copy = xstrdup(path);
	int parent = open(dirname(copy), O_RDONLY | O_DIRECTORY | O_CLOEXEC);

	free(copy);
	for (int tries = 0; parent >= 0 && tries < PARENT_LOCK_TRIES; tries++) {
		if (flock(parent, LOCK_EX | LOCK_NB) == 0 || errno != EWOULDBLOCK)
			break;
		usleep(PARENT_LOCK_PAUSE_US);
	}
	return parent;
}

/* Without a trailing slash, and without a link or a dot as its last part. */
static char *plain_path(const char *path)
{
	size_t length = strlen(path);
	struct stat status;

	while (length > 1 && path[length - 1] == '/')
		length--;

	char *plain = xstrndup(path, length), *real = NULL;

	if (length && lstat(plain, &status) == 0 &&
	    (S_ISLNK(status.st_mode) || plain[length - 1] == '.'))
		real = realpath(plain, NULL);
	if (real)
		free(plain);
	return real ? real : plain;
}

bool directory_claim(struct trace_directory *directory, const char *path, struct error *error)
{
	*directory = (struct trace_directory){ plain_path(path), -1, -1, -1, false, false };
	trace_wait_until_finished(directory->path);

	int parent = lock_parent(directory->path);
	bool good = make_room(directory, error);

	if (good) {
		directory->header = create_file(directory, HEADER_FILE);
		if (directory->header < 0 || !create_files(directory))
			good = fail(error,
				    "cannot write in '%s': %s; name another directory with -d",
				    directory->path, strerror(errno));
	}
	if (!good)
		directory_discard(directory);
	if (parent >= 0)
		close(parent);
	return good;
}

static bool is_suite_of(const char *path, const char *run)
{
	char text[128] = "";
	uint64_t size;
	int mark = file_open_in(path, SUITE_FILE, &size);

	if (mark < 0)
		return false;
	file_read_at(mark, text, sizeof(text) - 1, 0);
	close(mark);
	return !strcmp(text, run);
}

static bool begin_suite(struct trace_directory *suite, const char *run, struct error *error)
{
	if (!make_room(suite, error))
		return false;

	int mark = create_file(suite, SUITE_FILE);
	bool good = mark >= 0 && write(mark, run, strlen(run)) == (ssize_t)strlen(run);

	if (!good)
		error_set(error, "cannot write in '%s': %s; name another directory with -d",
			  suite->path, strerror(errno));
	if (mark >= 0)
		close(mark);
	return good;
}

char *directory_join_suite(const char *path, const char *run, const char *name, struct error *error)
{
	struct trace_directory suite = { plain_path(path), -1, -1, -1, false, false };
	char *member = NULL;
	int parent = lock_parent(suite.path);
	bool good = is_suite_of(suite.path, run) || begin_suite(&suite, run, error);

	/* It is made here, empty, so that no other member of the same name gets it too. */
	for (unsigned number = 1; good && !member; number++) {
		member = number == 1 ? xasprintf("%s/%s", suite.path, name)
				     : xasprintf("%s/%s-%u", suite.path, name, number);
		if (mkdir(member, 0700) == 0)
			break;
		good = errno == EEXIST ||
		       fail(error, "cannot create '%s': %s; name another directory with -d", member,
			    strerror(errno));
		free(member);
		member = NULL;
	}
	if (parent >= 0)
		close(parent);
	directory_release(&suite);
	return member;
}

void directory_release(struct trace_directory *directory)
{
	const int files[] = { directory->data, directory->index, directory->header };

	for (size_t i = 0; i < COUNT_OF(files); i++)
		if (files[i] >= 0)
			close(files[i]);
	free(directory->path);
}

void directory_discard(struct trace_directory *directory)
{
	char *old = xasprintf("%s.old", directory->path);

	if (directory->header >= 0)
		empty_trace(AT_FDCWD, directory->path);
	if (directory->created)
		rmdir(directory->path);
	if (directory->moved_earlier)
		(void)rename(old, directory->path);
	free(old);
	directory_release(directory);
}
