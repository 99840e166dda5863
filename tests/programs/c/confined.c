// confined WAY VERDICT: enters a sandbox that allows only its own few system calls, and then does
// all that makes an agent want more. -DBARE=1 or 2 makes the call inline, or in its own wrapper.
#include <linux/filter.h>
#include <linux/seccomp.h>
#include <pthread.h>
#include <setjmp.h>
#include <signal.h>
#include <stdatomic.h>
#include <stddef.h>
#include <stdlib.h>
#include <string.h>
#include <sys/prctl.h>
#include <sys/syscall.h>
#include <sys/time.h>
#include <sys/wait.h>
#include <unistd.h>

#define ALLOW(name)                                                                                \
	BPF_JUMP(BPF_JMP | BPF_JEQ | BPF_K, SYS_##name, 0, 1),                                     \
		BPF_STMT(BPF_RET | BPF_K, SECCOMP_RET_ALLOW)

enum {
	STARTED = 1,
	CONFINED,
	FINISHED
};

static jmp_buf back;
static atomic_int stage;
static volatile int sink;

void work(const char *text)
{
	sink += text[0];
}

void forked(void)
{
	sink++;
}

void leap(void)
{
	_longjmp(back, 1);
}

void tick(int number)
{
	sink += number;
}

// Its first traced call comes only after the filter.
__attribute__((no_instrument_function)) static void *latecomer(void *text)
{
	stage = STARTED;
	while (stage != CONFINED)
		continue;
	for (int i = 0; i < 50000; i++)
		work(text);
	stage = FINISHED;
	syscall(SYS_exit, 0);
	return NULL;
}

#if BARE
__attribute__((no_instrument_function))
#if BARE == 1
__attribute__((always_inline)) inline
#endif
	static long
	bare_call(long number, long a, long b, long c)
{
#ifdef __aarch64__
	register long x8 __asm__("x8") = number, x0 __asm__("x0") = a;
	register long x1 __asm__("x1") = b, x2 __asm__("x2") = c;

	__asm__ volatile("svc 0" : "+r"(x0) : "r"(x8), "r"(x1), "r"(x2) : "memory");
	return x0;
#else
	__asm__ volatile("syscall"
			 : "+a"(number)
			 : "D"(a), "S"(b), "d"(c)
			 : "rcx", "r11", "memory");
	return number;
#endif
}
#endif

long confine(const char *way, unsigned verdict)
{
	struct sock_filter steps[] = {
		BPF_STMT(BPF_LD | BPF_W | BPF_ABS, offsetof(struct seccomp_data, nr)),
		ALLOW(write),
		ALLOW(exit),
		ALLOW(exit_group),
		ALLOW(rt_sigreturn),
		ALLOW(clone),
		ALLOW(set_robust_list),
		ALLOW(wait4),
#if __GLIBC_PREREQ(2, 41) // its fork blocks signals
		ALLOW(rt_sigprocmask),
#endif
		BPF_STMT(BPF_RET | BPF_K, verdict),
	};
	struct sock_fprog filter = { sizeof(steps) / sizeof(steps[0]), steps };

	prctl(PR_SET_NO_NEW_PRIVS, 1, 0, 0, 0);
#if BARE
	return bare_call(SYS_seccomp, SECCOMP_SET_MODE_FILTER, SECCOMP_FILTER_FLAG_TSYNC,
			 (long)&filter);
#endif
	if (!strcmp(way, "strict"))
		return prctl(PR_SET_SECCOMP, SECCOMP_MODE_STRICT);
	if (!strcmp(way, "counter"))
		return prctl(PR_SET_TSC, PR_TSC_SIGSEGV);
	if (!strcmp(way, "prctl"))
		return prctl(PR_SET_SECCOMP, SECCOMP_MODE_FILTER, &filter);
	if (!strcmp(way, "asks")) { // as libseccomp does, to see what the kernel has
		syscall(SYS_seccomp, SECCOMP_SET_MODE_STRICT, 1, NULL);
		return syscall(SYS_seccomp, SECCOMP_SET_MODE_FILTER, 0, NULL) + 1;
	}
	return syscall(SYS_seccomp, SECCOMP_SET_MODE_FILTER, SECCOMP_FILTER_FLAG_TSYNC, &filter);
}

int main(int argc, char **argv)
{
	struct itimerval often = { { 0, 200 }, { 0, 200 } };
	char *text = strdup("on the heap");
	int is_strict = !strcmp(argv[1], "strict");
	pthread_t thread;

	if (!is_strict)
		pthread_create(&thread, NULL, latecomer, text);
	while (!is_strict && stage != STARTED)
		continue;
	signal(SIGALRM, tick);
	setitimer(ITIMER_REAL, &often, NULL);
	work(text);
	if (argc != 3 || confine(argv[1], strtoul(argv[2], NULL, 0)))
		return 1;
	stage = CONFINED;
	for (int i = 0; i < 1000000; i++)
		work("constant");
	if (!_setjmp(back))
		leap();
	if (!is_strict && !fork()) {
		forked();
		_exit(0);
	}
	while (!is_strict && (wait(NULL) > 0 || stage != FINISHED))
		continue;
	write(1, "done\n", 5);
	syscall(is_strict ? SYS_exit : SYS_exit_group, 0);
}
