/* --keep-pid: tracer's own process becomes the program, and a stranger to it does the recording. */
#include "utils/recording/process/kept_pid.h"

#include <dirent.h>
#include <errno.h>
#include <fcntl.h>
#include <signal.h>
#include <sys/ioctl.h>
#include <sys/prctl.h>
#include <sys/syscall.h>
#include <sys/wait.h>
#include <unistd.h>

#include "utils/recording/process/proc.h"

/* PIDFD_GET_INFO of Linux 6.15, which older headers lack. */
struct process_report {
	uint64_t mask, cgroup;
	uint32_t ids[11];
	int32_t wait_status;
};

#define GET_PROCESS_REPORT _IOWR(0xff, 11, struct process_report)
#define REPORT_HAS_EXIT (1U << 3)

/* Fields of /proc/PID/stat, as proc(5) numbers them. */
enum {
	STAT_STATE = 3,
	STAT_WAIT_CHANNEL = 35,
	STAT_WAIT_STATUS = 52,
};

int kept_pid_open(struct error *error)
{
	if (getpid() == 1) {
		error_set(error,
			  "--keep-pid cannot keep pid 1, since the kernel kills the recorder "
			  "when that process ends; start tracer under an init, as with "
			  "docker run --init");
		return -1;
	}

	int descriptor = (int)syscall(SYS_pidfd_open, getpid(), 0);

	if (descriptor < 0)
		error_set(error,
			  "--keep-pid needs pidfd_open, of Linux 5.3, to see the program end: %s; "
			  "start the program yourself and attach with -p",
			  strerror(errno));
	return descriptor;
}

/* The process in between tells the new one's id, or a negative errno, and leaves it an orphan. */
static pid_t fork_orphan(const int news[2])
{
	pid_t between = fork();
	pid_t orphan = -EAGAIN;

	if (between < 0)
		return -errno;
	if (between == 0) {
		setsid();
		orphan = fork();
		if (orphan == 0)
			return 0;
		orphan = orphan < 0 ? -errno : orphan;
		_exit(write(news[1], &orphan, sizeof(orphan)) != sizeof(orphan));
	}
	waitpid(between, NULL, 0);
	return read(news[0], &orphan, sizeof(orphan)) == sizeof(orphan) ? orphan : -EAGAIN;
}

pid_t fork_stranger(void)
{
	int news[2];
	int adopts_orphans = 0;
	sigset_t all;
	sigset_t before;

	if (pipe2(news, O_CLOEXEC | O_NONBLOCK) != 0)
		return -1;
	sigfillset(&all);
	sigprocmask(SIG_SETMASK, &all, &before);
	if (prctl(PR_GET_CHILD_SUBREAPER, &adopts_orphans) == 0 && adopts_orphans)
		prctl(PR_SET_CHILD_SUBREAPER, 0);

	pid_t stranger = fork_orphan(news);

	close(news[0]);
	close(news[1]);
	if (stranger && adopts_orphans)
		prctl(PR_SET_CHILD_SUBREAPER, 1);
	/* Yama lets only ancestors ptrace, and whom a process names. Without Yama this fails. */
	if (stranger > 0)
		prctl(PR_SET_PTRACER, stranger);
	else
		sigprocmask(SIG_SETMASK, &before, NULL);
	errno = stranger < 0 ? -stranger : 0;
	return MAX(stranger, -1);
}

/* What came through an exec is not marked close-on-exec, as all of tracer's own files are. */
void close_inherited_files(void)
{
	DIR *files = opendir("/proc/self/fd");

	for (const struct dirent *entry; files && (entry = readdir(files));) {
		int descriptor = (int)strtol(entry->d_name, NULL, 10);

		if (descriptor > STDERR_FILENO && fcntl(descriptor, F_GETFD) == 0)
			close(descriptor);
	}
	if (files)
		closedir(files);
}

/* The kernel shows zeros to one who may not ptrace the process, in its wait channel too. */
static bool read_status_of_zombie(pid_t pid, int *wait_status)
{
	struct buffer text = { 0 };
	char *rest = read_proc_file(pid, "stat", &text) ? strrchr(buffer_text(&text), ')') : NULL;
	const char *fields[STAT_WAIT_STATUS + 1] = { 0 };
	bool is_known = false;

	for (size_t i = STAT_STATE - 1; rest && i < COUNT_OF(fields); i++)
		fields[i] = strsep(&rest, " ");
	if (fields[STAT_WAIT_STATUS] && strchr("ZX", *fields[STAT_STATE])) {
		*wait_status = (int)strtol(fields[STAT_WAIT_STATUS], NULL, 10);
		is_known = *wait_status || *fields[STAT_WAIT_CHANNEL] != '0';
	}
	buffer_free(&text);
	return is_known;
}

bool kept_pid_wait_status(int descriptor, pid_t pid, int *wait_status)
{
	struct process_report report = { .mask = REPORT_HAS_EXIT };

	if (read_status_of_zombie(pid, wait_status))
		return true;
	if (ioctl(descriptor, GET_PROCESS_REPORT, &report) != 0 || !(report.mask & REPORT_HAS_EXIT))
		return false;
	*wait_status = report.wait_status;
	return true;
}
