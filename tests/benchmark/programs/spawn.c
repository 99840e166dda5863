/* spawn threads|processes N AT_ONCE: starts N of them, in groups that are alive together. */
#include <pthread.h>
#include <stdlib.h>
#include <string.h>
#include <sys/wait.h>
#include <unistd.h>

#define STEPS 50
#define STACK_BYTES 65536

static pthread_barrier_t everyone;

void step(void)
{
}

void member(void)
{
	for (int i = 0; i < STEPS; i++)
		step();
}

static void *run_thread(void *nothing)
{
	member();
	pthread_barrier_wait(&everyone);
	return nothing;
}

static void gather_threads(int count)
{
	pthread_t threads[count];
	pthread_attr_t small;

	pthread_attr_init(&small);
	pthread_attr_setstacksize(&small, STACK_BYTES);
	pthread_barrier_init(&everyone, NULL, (unsigned)count);
	for (int i = 0; i < count; i++)
		if (pthread_create(&threads[i], &small, run_thread, NULL) != 0)
			exit(EXIT_FAILURE);
	for (int i = 0; i < count; i++)
		pthread_join(threads[i], NULL);
	pthread_barrier_destroy(&everyone);
}

static void gather_processes(int count)
{
	int gate[2];

	if (pipe(gate) != 0)
		exit(EXIT_FAILURE);
	for (int i = 0; i < count; i++)
		if (fork() == 0) {
			char nothing;

			close(gate[1]);
			member();
			_exit((int)read(gate[0], &nothing, 1));
		}
	close(gate[0]);
	close(gate[1]);
	while (wait(NULL) > 0)
		continue;
}

int main(int argc, char **argv)
{
	if (argc != 4)
		return EXIT_FAILURE;
	for (int left = atoi(argv[2]), at_once = atoi(argv[3]); left > 0; left -= at_once)
		(strcmp(argv[1], "threads") == 0 ? gather_threads : gather_processes)(at_once);
	return 0;
}
