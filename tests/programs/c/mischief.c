// Does something awkward between two batches of calls: mischief WHAT [N].
#include <fcntl.h>
#include <pthread.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/wait.h>
#include <unistd.h>

static long steps;
static pthread_barrier_t everyone;

void step(void)
{
	__atomic_fetch_add(&steps, 1, __ATOMIC_RELAXED);
}

void batch(long count)
{
	while (count--)
		step();
}

void *thread_body(void *meet)
{
	step();
	if (meet)
		pthread_barrier_wait(&everyone);
	return NULL;
}

// All of them are alive at once if `meet` is set.
void start_threads(int count, void *meet)
{
	pthread_t threads[count];
	pthread_attr_t small;

	pthread_attr_init(&small);
	pthread_attr_setstacksize(&small, 1 << 16);
	pthread_barrier_init(&everyone, NULL, count);
	for (int i = 0; i < count; i++)
		if (pthread_create(&threads[i], &small, thread_body, meet) != 0)
			exit(9);
	for (int i = 0; i < count; i++)
		pthread_join(threads[i], NULL);
}

void fork_children(int count)
{
	for (int i = 0; i < count; i++) {
		if (fork() == 0) {
			step();
			_exit(0);
		}
		wait(NULL);
	}
}

// Overwrites every writable shared mapping, which only a tracer can have put there.
void scribble(unsigned seed)
{
	FILE *maps = fopen("/proc/self/maps", "r");
	char line[512], mode[8];
	unsigned long start, end;

	while (fgets(line, sizeof line, maps)) {
		if (sscanf(line, "%lx-%lx %7s", &start, &end, mode) != 3 || strcmp(mode, "rw-s"))
			continue;
		for (unsigned *word = (unsigned *)start;
		     word < (unsigned *)end && word < (unsigned *)start + (2 << 20); word++)
			*word = seed < 2 ? -seed : (seed = seed * 1664525 + 1013904223) | 2;
	}
	fclose(maps);
}

void misbehave(char *self, const char *what, int n)
{
	if (strcmp(what, "close") == 0)
		closefrom(3);
	if (strcmp(what, "daemon") == 0 && daemon(0, 1) != 0)
		exit(8);
	if (strcmp(what, "chdir") == 0 && chdir("/") != 0)
		exit(8);
	if (strcmp(what, "user") == 0)
		printf("setuid gives %d\n", setuid(65534));
	if (strcmp(what, "clearenv") == 0 || strcmp(what, "preload") == 0) {
		clearenv();
		if (strcmp(what, "preload") == 0)
			setenv("LD_PRELOAD", "libm.so.6", 1);
		execl(self, self, "environment", NULL);
	}
	if (strcmp(what, "environment") == 0)
		for (char **variable = __environ; *variable; variable++)
			puts(*variable);
	if (strcmp(what, "forks") == 0)
		fork_children(n);
	if (strcmp(what, "threads") == 0)
		start_threads(n, &everyone);
	if (strcmp(what, "scribble") == 0)
		scribble(n);
	if (strcmp(what, "wait") == 0) {
		printf("%d\n", getpid());
		fflush(stdout);
		getchar();
		batch(n);
	}
}

int main(int argc, char **argv)
{
	batch(100);
	misbehave(argv[0], argv[1], argc > 2 ? atoi(argv[2]) : 0);
	fflush(stdout);
	batch(100);
	start_threads(2, NULL);
	fork_children(1);
	printf("%ld\n", steps);
	return 0;
}
