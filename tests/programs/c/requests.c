// Serves N requests through a pointer: requests N [contexts]. Every seventh is left by longjmp, and
// with -O2 the others end in a jump to the C library.
#include <setjmp.h>
#include <stdio.h>
#include <stdlib.h>
#include <ucontext.h>

static jmp_buf failed;
static int steps;

__attribute__((noipa)) void step(void)
{
	steps++;
}

__attribute__((noipa)) int handle(int id, const char *path)
{
	step();
	if (id % 7 == 0)
		longjmp(failed, 1);
	step();
	return puts(path);
}

int (*volatile handler)(int, const char *) = handle;

__attribute__((noipa)) void serve(int id)
{
	char path[32];

	snprintf(path, sizeof(path), "/item/%d", id);
	if (!setjmp(failed))
		handler(id, path);
	step();
}

int main(int argc, char **argv)
{
	static char stack[1 << 16];
	ucontext_t context = { 0 };

	if (argc > 2 && getcontext(&context) == 0) {
		context.uc_stack = (stack_t){ .ss_sp = stack, .ss_size = sizeof(stack) };
		makecontext(&context, step, 0);
	}
	for (int id = 0; id < atoi(argv[1]); id++)
		serve(id);
	printf("%d\n", steps);
	return 0;
}
