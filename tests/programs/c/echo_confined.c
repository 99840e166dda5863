// echo_confined strict|filter: copies its input, and would be killed for nearly any other system
// call.
#include <linux/filter.h>
#include <linux/seccomp.h>
#include <poll.h>
#include <stddef.h>
#include <sys/prctl.h>
#include <sys/syscall.h>
#include <unistd.h>

// The kernel resumes a timed wait that was stopped by a system call of another number.
#ifdef SYS_poll
#define LAST_ALLOWED SYS_poll
static int has_input(void)
{
	return poll(&(struct pollfd){ 0, POLLIN, 0 }, 1, 1000000) == 1;
}
#else
#define LAST_ALLOWED SYS_nanosleep
static int has_input(void)
{
	while (poll(&(struct pollfd){ 0, POLLIN, 0 }, 1, 0) == 0)
		if (syscall(SYS_nanosleep, (long[]){ 0, 200000000 }, NULL))
			return 0;
	return 1;
}
#endif

int main(int argc, char **argv)
{
	struct sock_filter steps[] = {
		BPF_STMT(BPF_LD | BPF_W | BPF_ABS, offsetof(struct seccomp_data, nr)),
		BPF_JUMP(BPF_JMP | BPF_JEQ | BPF_K, SYS_exit, 1, 0),
		BPF_JUMP(BPF_JMP | BPF_JGT | BPF_K, LAST_ALLOWED, 1, 0),
		BPF_STMT(BPF_RET | BPF_K, SECCOMP_RET_ALLOW),
		BPF_STMT(BPF_RET | BPF_K, SECCOMP_RET_KILL_PROCESS),
	};
	struct sock_fprog filter = { sizeof(steps) / sizeof(steps[0]), steps };
	char text[64];

	if (argc != 2 || prctl(PR_SET_NO_NEW_PRIVS, 1, 0, 0, 0) ||
	    prctl(PR_SET_SECCOMP, argv[1][0] == 's' ? SECCOMP_MODE_STRICT : SECCOMP_MODE_FILTER,
		  argv[1][0] == 's' ? NULL : &filter))
		return 1;
	for (ssize_t size = 1; size > 0; write(1, text, size)) {
		if (argv[1][0] != 's' && !has_input())
			break;
		size = read(0, text, sizeof(text));
	}
	syscall(SYS_exit, 0);
}
