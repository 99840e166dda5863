// Prints its id, and then calls one function for ever.
#include <stdio.h>
#include <unistd.h>

volatile long ticks;

void tick(void)
{
	ticks++;
}

int main(void)
{
	printf("%d\n", getpid());
	fflush(stdout);
	for (;;)
		tick();
}
