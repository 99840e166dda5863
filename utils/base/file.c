/* Reads files that may be anything: missing, a pipe, or shrinking meanwhile. */
#include "utils/base/file.h"

#include <errno.h>
#include <fcntl.h>
#include <stdlib.h>
#include <sys/stat.h>
#include <unistd.h>

#include "utils/base/alloc.h"

bool file_exists_in(const char *directory, const char *name)
{
	char *path = xasprintf("%s/%s", directory, name);
	bool exists = access(path, F_OK) == 0;

	free(path);
	return exists;
}

int file_open_in(const char *directory, const char *name, uint64_t *size)
{
	char *path = xasprintf("%s/%s", directory, name);
	struct stat status;
	int file = -1;

	/* Merely to open a device can have an effect. */
	if (stat(path, &status) == 0) {
		errno = S_ISDIR(status.st_mode) ? EISDIR : EINVAL;
		if (S_ISREG(status.st_mode))
			file = open(path, O_RDONLY | O_NONBLOCK | O_CLOEXEC);
	}
	if (file >= 0)
		*size = status.st_size;
	free(path);
	return file;
}

size_t file_read_at(int file, void *into, size_t size, uint64_t offset)
{
	size_t done = 0;

	while (done < size) {
		ssize_t got = pread(file, (char *)into + done, size - done, offset + done);

		if (got == 0 || (got < 0 && errno != EINTR))
			break;
		done += MAX(got, 0);
	}
	return done;
}

void leave_stream(int stream)
{
	int nothing = open("/dev/null", O_RDWR | O_CLOEXEC);

	if (nothing < 0)
		return;
	/* One that was closed at the start may be one of tracer's own files by now. */
	if (fcntl(stream, F_GETFD) == 0)
		dup2(nothing, stream);
	close(nothing);
}
