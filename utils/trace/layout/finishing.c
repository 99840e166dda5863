/* The mark is a lock on the header, from the pid on and as long as its namespace's id. */
#include "utils/trace/layout/finishing.h"

#include <errno.h>
#include <fcntl.h>
#include <poll.h>
#include <sys/stat.h>
#include <sys/syscall.h>
#include <unistd.h>

#include "utils/base/file.h"
#include "utils/trace/layout/layout.h"

/* A minute in all. A recorder that is stopped leaves its trace to be read as unfinished. */
#define PAUSE_MILLISECONDS 2
#define MOST_PAUSES 30000

static off_t own_pid_namespace(void)
{
	struct stat status;

	return stat("/proc/self/ns/pid", &status) == 0 ? (off_t)status.st_ino : 1;
}

static int open_header(const char *directory)
{
	uint64_t size = 0;

	return file_open_in(directory, HEADER_FILE, &size);
}

int trace_mark_ending_with(const char *directory, pid_t program)
{
	struct flock mark = { .l_type = F_RDLCK, .l_start = program, .l_len = own_pid_namespace() };
	int header = open_header(directory);

	if (header < 0 || fcntl(header, F_OFD_SETLK, &mark) == 0)
		return header;
	close(header);
	return -1;
}

bool process_has_ended(int descriptor)
{
	return poll(&(struct pollfd){ .fd = descriptor, .events = POLLIN }, 1, 0) > 0;
}

static bool is_being_finished(int header)
{
	struct flock mark = { .l_type = F_WRLCK };

	if (fcntl(header, F_OFD_GETLK, &mark) != 0 || mark.l_type != F_RDLCK ||
	    mark.l_len != own_pid_namespace())
		return false;

	int program = (int)syscall(SYS_pidfd_open, (pid_t)mark.l_start, 0);

	/* One that is just being collected gives other errors than ESRCH. */
	if (program < 0)
		return errno == ESRCH || errno == EINVAL || errno == ENOENT;

	bool has_ended = process_has_ended(program);

	close(program);
	return has_ended;
}

void trace_wait_until_finished(const char *directory)
{
	int header = open_header(directory);

	if (header < 0)
		return;
	for (int i = 0; i < MOST_PAUSES && is_being_finished(header); i++)
		poll(NULL, 0, PAUSE_MILLISECONDS);
	close(header);
}
