// confine VERDICT NUMBER COMMAND...: runs the command under a filter that gives one system call
// that verdict, as a container runtime or systemd would. The number "mdwe" forbids writable code.
#include <linux/filter.h>
#include <linux/seccomp.h>
#include <stddef.h>
#include <stdlib.h>
#include <string.h>
#include <sys/prctl.h>
#include <unistd.h>

#define SET_MDWE 65

int main(int argc, char **argv)
{
	struct sock_filter steps[] = {
		BPF_STMT(BPF_LD | BPF_W | BPF_ABS, offsetof(struct seccomp_data, nr)),
		BPF_JUMP(BPF_JMP | BPF_JEQ | BPF_K, atoi(argv[2]), 0, 1),
		BPF_STMT(BPF_RET | BPF_K, strtoul(argv[1], NULL, 0)),
		BPF_STMT(BPF_RET | BPF_K, SECCOMP_RET_ALLOW),
	};
	struct sock_fprog filter = { sizeof(steps) / sizeof(steps[0]), steps };

	if (argc < 4 || prctl(PR_SET_NO_NEW_PRIVS, 1, 0, 0, 0) ||
	    (strcmp(argv[2], "mdwe") ? prctl(PR_SET_SECCOMP, SECCOMP_MODE_FILTER, &filter)
				     : prctl(SET_MDWE, 1, 0, 0, 0)))
		return 125;
	execvp(argv[3], argv + 3);
	return 127;
}
