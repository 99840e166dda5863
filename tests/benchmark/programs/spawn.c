/* spawn threads|processes|contexts N AT_ONCE: starts N, in groups that are alive together. */
#include <pthread.h>
#include <stdlib.h>
#include <string.h>
#include <sys/mman.h>
#include <sys/wait.h>
#include <ucontext.h>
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

/* Each stack lies below the one before, as those of mmap() do. They are never used again. */
static void gather_contexts(int count)
{
	size_t size = (size_t)count * STACK_BYTES;
	char *stacks = mmap(NULL, size, PROT_READ | PROT_WRITE,
			    MAP_PRIVATE | MAP_ANONYMOUS | MAP_NORESERVE, -1, 0);
	static ucontext_t home, context;

	for (int i = count; i--;) {
		getcontext(&context);
		context.uc_stack = (stack_t){ .ss_sp = stacks + (size_t)i * STACK_BYTES,
					      .ss_size = STACK_BYTES };
		context.uc_link = &home;
		makecontext(&context, step, 0);
		swapcontext(&home, &context);
	}
}

int main(int argc, char **argv)
{
	if (argc != 4)
		return EXIT_FAILURE;
	for (int left = atoi(argv[2]), at_once = atoi(argv[3]); left > 0; left -= at_once)
		if (strcmp(argv[1], "threads") == 0)
			gather_threads(at_once);
		else if (strcmp(argv[1], "processes") == 0)
			gather_processes(at_once);
		else
			gather_contexts(at_once);
	return 0;
}
