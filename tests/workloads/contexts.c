// Two ucontexts and main take turns on one thread; each has a call stack of its own.
// toolchains: gcc
// want calls routine 2
// want tasks routine 2
// want parent routine -
// want calls pause_here 100
// want parent pause_here routine
// want depth pause_here 1
// want unwound pause_here 0
// want calls step 200
// want parent step pause_here|resume
// want calls resume 102
// want parent resume main
// want unwound resume 0

#include <stdio.h>
#include <ucontext.h>

static ucontext_t home, contexts[2];
static char stacks[2][1 << 16];
static int steps;

__attribute__((noinline)) void step(void)
{
	steps++;
}

__attribute__((noinline)) void pause_here(int id)
{
	swapcontext(&contexts[id], &home);
	step();
	steps++;
}

__attribute__((noinline)) void routine(int id)
{
	for (int i = 0; i < 50; i++)
		pause_here(id);
}

__attribute__((noinline)) void resume(int id, int round)
{
	swapcontext(&home, &contexts[id]);
	if (round)
		step();
	steps++;
}

int main(void)
{
	for (int id = 0; id < 2; id++) {
		getcontext(&contexts[id]);
		contexts[id].uc_stack =
			(stack_t){ .ss_sp = stacks[id], .ss_size = sizeof stacks[id] };
		contexts[id].uc_link = &home;
		makecontext(&contexts[id], (void (*)(void))routine, 1, id);
	}
	for (int round = 0; round <= 50; round++)
		for (int id = 0; id < 2; id++)
			resume(id, round);
	printf("%d\n", steps);
	return 0;
}
