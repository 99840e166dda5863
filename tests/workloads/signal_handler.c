// A traced signal handler runs inside traced calls, on the thread's stack and on an alternate one.
// toolchains: gcc
// want calls handler 200
// want parent handler interrupt
// want calls tally 200
// want parent tally handler
// want calls interrupt 200
// want parent interrupt main
// want unwound interrupt 0

#include <signal.h>
#include <stdio.h>

static volatile sig_atomic_t seen;
static char alternate[1 << 18];

__attribute__((noinline)) void tally(int number)
{
	seen += number == SIGUSR1 ? 1 : 1000;
}

__attribute__((noinline)) void handler(int number)
{
	tally(number);
}

__attribute__((noinline)) void interrupt(int number)
{
	if (raise(number) != 0)
		puts("raise failed");
}

int main(void)
{
	sigaltstack(&(stack_t){ .ss_sp = alternate, .ss_size = sizeof alternate }, NULL);
	sigaction(SIGUSR1, &(struct sigaction){ .sa_handler = handler }, NULL);
	sigaction(SIGUSR2, &(struct sigaction){ .sa_handler = handler, .sa_flags = SA_ONSTACK },
		  NULL);
	for (int i = 0; i < 100; i++) {
		interrupt(SIGUSR1);
		interrupt(SIGUSR2);
	}
	printf("%d\n", seen);
	return 0;
}
