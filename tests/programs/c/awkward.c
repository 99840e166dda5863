/* Legal C that is easy to patch wrongly. The argument picks the case. */
#include <dlfcn.h>
#include <stdio.h>
#include <string.h>
#include <sys/epoll.h>
#include <unistd.h>

/* Its jumps look like tail calls, and its stack lies in the red zone. */
__attribute__((noinline)) long interpret(void **program, void ***labels)
{
	static void *known[] = { &&push, &&add, &&end };
	volatile long stack[4] = { 0 };
	long depth = 0;

	if (labels) {
		*labels = known;
		return 0;
	}
	goto **program++;
push:
	stack[depth] = depth + 1;
	depth++;
	goto **program++;
add:
	depth--;
	stack[depth - 1] += stack[depth];
	goto **program++;
end:
	return stack[0];
}

/* libc has a function of this name, which must not be traced. */
__attribute__((noinline)) static void start_thread(void)
{
	__asm__ volatile("");
}

__attribute__((noinline)) void undecodable(int never)
{
	if (never)
#ifdef __aarch64__
		__asm__ volatile("ret x1");
#else
		__asm__ volatile(".byte 0x06");
#endif
}

static int wait_for_input(void)
{
	struct epoll_event event = { .events = EPOLLIN };
	int poller = epoll_create1(0);

	epoll_ctl(poller, EPOLL_CTL_ADD, STDIN_FILENO, &event);
	puts("waiting");
	fflush(stdout);
	return epoll_wait(poller, &event, 1, -1) == 1 && getchar() != EOF;
}

int main(int argc, char **argv)
{
	void *plugin = argc > 2 ? dlopen(argv[2], RTLD_NOW) : NULL;
	void **labels = NULL;

	interpret(NULL, &labels);
	if (strcmp(argv[1], "delete") == 0) {
		unlink(argv[2]);
		dlopen("libm.so.6", RTLD_NOW);
		((void (*)(void))dlsym(plugin, "plugged"))();
	} else if (strcmp(argv[1], "unload") == 0) {
		return !(wait_for_input() && plugin && dlclose(plugin) == 0 && wait_for_input());
	} else if (strcmp(argv[1], "close") == 0) {
		fclose(stdout);
		return getchar() != '\n';
	}
	start_thread();
	undecodable(argc > 9);
	printf("%ld\n", interpret((void *[]){ labels[0], labels[0], labels[0], labels[1], labels[1],
					      labels[2] },
				  NULL));
	return 0;
}
