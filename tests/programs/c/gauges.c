// Functions that touch a known number of pages. The first word picks what to do with them.
#define _GNU_SOURCE
#include <errno.h>
#include <fcntl.h>
#include <linux/filter.h>
#include <linux/seccomp.h>
#include <pthread.h>
#include <sched.h>
#include <setjmp.h>
#include <stddef.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/mman.h>
#include <sys/prctl.h>
#include <sys/resource.h>
#include <sys/wait.h>
#include <unistd.h>

#define PAGE 4096

static jmp_buf landing;
static _Atomic int is_done;

char *map_pages(long count)
{
	char *pages = mmap(NULL, count * PAGE, PROT_READ | PROT_WRITE, MAP_PRIVATE | MAP_ANONYMOUS,
			   -1, 0);

	madvise(pages, count * PAGE, MADV_NOHUGEPAGE);
	return pages;
}

char *touch(long count)
{
	char *pages = map_pages(count);

	for (long i = 0; i < count; i++)
		pages[i * PAGE] = 1;
	return pages;
}

void release(char *pages, long count)
{
	munmap(pages, count * PAGE);
}

void idle(void)
{
}

// Prints what the kernel says just before a call whose entry is then held to it.
void compare(void)
{
	long size = 0;
	struct rusage usage;
	FILE *statm = fopen("/proc/self/statm", "r");

	printf("truth");
	fscanf(statm, "%ld", &size);
	getrusage(RUSAGE_SELF, &usage);
	idle();
	printf(" %ld %ld\n", size * (PAGE / 1024), usage.ru_minflt);
}

void leap(void)
{
	touch(10);
	longjmp(landing, 1);
}

int split(void)
{
	return fork();
}

void *touch_in_thread(void *unused)
{
	touch(300);
	return unused;
}

void delegate(void)
{
	pthread_t thread;

	pthread_create(&thread, NULL, touch_in_thread, NULL);
	pthread_join(thread, NULL);
}

void *outlive_main(void *first)
{
	pthread_join((pthread_t)first, NULL);
	touch(100);
	exit(0);
}

void *idle_often(void *unused)
{
	for (int i = 0; i < 300; i++) {
		errno = EDOM;
		idle();
		if (errno != EDOM)
			abort();
	}
	is_done++;
	return unused;
}

// Every open must get the lowest number, whatever the other threads' probes are doing.
static void watch_descriptors(void)
{
	pthread_t thread;
	int lowest = dup(0);

	close(lowest);
	for (int i = 0; i < 3; i++)
		pthread_create(&thread, NULL, idle_often, NULL);
	while (is_done < 3)
		if (dup(0) != lowest || close(lowest))
			abort();
	printf("%d\n", lowest);
}

static void forbid(int number)
{
	struct sock_filter steps[] = {
		BPF_STMT(BPF_LD | BPF_W | BPF_ABS, offsetof(struct seccomp_data, nr)),
		BPF_JUMP(BPF_JMP | BPF_JEQ | BPF_K, number, 0, 1),
		BPF_STMT(BPF_RET | BPF_K, SECCOMP_RET_KILL_PROCESS),
		BPF_STMT(BPF_RET | BPF_K, SECCOMP_RET_ALLOW),
	};

	if (prctl(PR_SET_NO_NEW_PRIVS, 1, 0, 0, 0) ||
	    prctl(PR_SET_SECCOMP, SECCOMP_MODE_FILTER, &(struct sock_fprog){ 4, steps }))
		abort();
}

int main(int count, char **words)
{
	const char *job = count > 1 ? words[1] : "";
	pthread_t thread;

	release(touch(1), 1);
	if (!strcmp(job, "compare")) {
		compare();
	} else if (!strcmp(job, "leap")) {
		if (!setjmp(landing))
			leap();
	} else if (!strcmp(job, "fork") || !strcmp(job, "contain")) {
		if (!strcmp(job, "contain") && unshare(CLONE_NEWUSER | CLONE_NEWPID))
			abort();
		if (split())
			wait(NULL);
		else
			touch(200);
	} else if (!strcmp(job, "delegate")) {
		delegate();
	} else if (!strcmp(job, "outlive")) {
		pthread_create(&thread, NULL, outlive_main, (void *)pthread_self());
		pthread_exit(NULL);
	} else if (!strcmp(job, "descriptors")) {
		watch_descriptors();
	} else if (!strcmp(job, "forbid")) {
		forbid(atoi(words[2]));
		touch(100);
	} else {
		release(touch(1000), 1000);
	}
	return 0;
}
