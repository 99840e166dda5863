/* A small call tree with recursion, library calls and a second source file. */
#include <stdlib.h>
#include <unistd.h>

int measure(int count);

static int leaf(void)
{
	return getpid() > 0;
}

static int countdown(int count)
{
	return count ? countdown(count - 1) : leaf();
}

void nap(void)
{
	usleep(2000);
}

int inner(void)
{
	nap();
	return leaf();
}

int outer(void)
{
	return inner() + measure(3);
}

void release(void *memory)
{
	free(memory);
}

int main(void)
{
	outer();
	countdown(2);
	release(malloc(16));
	inner();
	return 0;
}
