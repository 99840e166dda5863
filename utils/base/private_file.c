/*
 * Writes a file for its owner only. An old file is replaced where it can be: changing its mode
 * would not shut out its other owner, its other names, or whoever has it open already.
 */
#include "utils/base/private_file.h"

#include <errno.h>
#include <fcntl.h>
#include <inttypes.h>
#include <libgen.h>
#include <limits.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/stat.h>
#include <unistd.h>

#include "utils/base/alloc.h"
#include "utils/base/clock.h"

enum {
	MAX_LINKS = 40,
	OWNER_ONLY = S_IRUSR | S_IWUSR,
};

static char *path_beside(const char *path, const char *name)
{
	char *copy = xstrdup(path), *beside = xasprintf("%s/%s", dirname(copy), name);

	free(copy);
	return beside;
}

/* The descriptor of ours that this link in /proc stands for, or -1. */
static int own_descriptor(const char *link)
{
	char *folder = path_beside(link, ".");
	char real[PATH_MAX], own[PATH_MAX];
	bool is_own =
		realpath(folder, real) && realpath("/proc/self/fd", own) && !strcmp(real, own);
	const char *slash = strrchr(link, '/');

	free(folder);
	return is_own ? (int)strtol(slash ? slash + 1 : link, NULL, 10) : -1;
}

/* Unlike realpath(), this also follows a link to a file that does not exist yet. */
static char *follow_links(const char *path, int *descriptor)
{
	char *at = xstrdup(path), text[PATH_MAX];

	*descriptor = -1;
	for (int links = 0; links < MAX_LINKS; links++) {
		ssize_t length = readlink(at, text, sizeof(text) - 1);

		if (length < 0 || (*descriptor = own_descriptor(at)) >= 0)
			break;
		text[length] = '\0';

		char *next = text[0] == '/' ? xstrdup(text) : path_beside(at, text);

		free(at);
		at = next;
	}
	return at;
}

/* Nameless where the file system can, so that nothing stays behind if tracer is killed. */
static int create_beside_target(struct private_file *file)
{
	char *name = xasprintf("tracer-partial-%d-%" PRIu64, getpid(), monotonic_time());
	char *folder = path_beside(file->target, ".");
	int descriptor = -1;

	file->temporary = path_beside(file->target, name);
	if (access("/proc/self/fd", F_OK) == 0)
		descriptor = open(folder, O_TMPFILE | O_WRONLY | O_CLOEXEC, OWNER_ONLY);
	free(folder);
	free(name);
	if (descriptor >= 0)
		return descriptor;
	descriptor = open(file->temporary, O_CREAT | O_EXCL | O_WRONLY | O_CLOEXEC, OWNER_ONLY);
	file->has_name = descriptor >= 0;
	return descriptor;
}

static bool give_up(struct private_file *file, const char *verb, struct error *error)
{
	error_set(error, "cannot %s %s: %s; name another file with -o", verb, file->path,
		  strerror(errno));
	private_file_discard(file);
	return false;
}

/* Not in a folder that is closed to us, nor if it is mounted, as into a container. */
static bool can_be_replaced(const char *path)
{
	char *folder = path_beside(path, ".");
	struct statx status = { 0 };
	bool is_open = access(folder, W_OK) == 0;

	free(folder);
	statx(AT_FDCWD, path, 0, 0, &status);
	return is_open && !(status.stx_attributes & STATX_ATTR_MOUNT_ROOT);
}

static bool reuse(struct private_file *file, struct error *error)
{
	free(file->target);
	file->target = NULL;
	file->descriptor = open(file->path, O_WRONLY | O_CLOEXEC);
	return (file->descriptor >= 0 && fchmod(file->descriptor, OWNER_ONLY) == 0 &&
		ftruncate(file->descriptor, 0) == 0) ||
	       give_up(file, "make private", error);
}

bool private_file_open(struct private_file *file, const char *path, struct error *error)
{
	struct stat status;
	/* The kernel looks first, so that its rules for links in shared folders hold. */
	bool exists = stat(path, &status) == 0;
	int inherited;

	*file = (struct private_file){ .descriptor = -1, .path = path };
	if (!exists && (errno != ENOENT || !*path))
		return give_up(file, "write", error);

	char *target = follow_links(path, &inherited);

	if (inherited >= 0 || (exists && !S_ISREG(status.st_mode))) {
		free(target);
		file->descriptor = inherited >= 0 ? fcntl(inherited, F_DUPFD_CLOEXEC, 0)
						  : open(path, O_WRONLY | O_NOCTTY | O_CLOEXEC);
		return file->descriptor >= 0 || give_up(file, "write", error);
	}
	file->target = target;
	if (exists && access(target, W_OK) < 0)
		return give_up(file, "write", error);
	if (exists && !can_be_replaced(target))
		return reuse(file, error);
	file->descriptor = create_beside_target(file);
	return file->descriptor >= 0 || give_up(file, exists ? "replace" : "write", error);
}

static bool give_name(struct private_file *file)
{
	char nameless[sizeof("/proc/self/fd/2147483647")];

	snprintf(nameless, sizeof(nameless), "/proc/self/fd/%d", file->descriptor);
	file->has_name =
		linkat(AT_FDCWD, nameless, AT_FDCWD, file->temporary, AT_SYMLINK_FOLLOW) == 0;
	return file->has_name;
}

bool private_file_keep(struct private_file *file, struct error *error)
{
	if (file->target && !file->has_name && !give_name(file))
		return give_up(file, "write", error);

	/* A network file system may report a full disk only now. */
	bool is_whole = close(file->descriptor) == 0;

	file->descriptor = -1;
	if (!is_whole)
		return give_up(file, "write", error);
	if (file->target && rename(file->temporary, file->target) < 0)
		return give_up(file, "replace", error);
	free(file->temporary);
	free(file->target);
	return true;
}

void private_file_discard(struct private_file *file)
{
	if (file->descriptor >= 0)
		close(file->descriptor);
	if (file->has_name)
		unlink(file->temporary);
	free(file->temporary);
	free(file->target);
}
