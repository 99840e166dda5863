// Calls in an order that compresses badly, to make a large trace quickly: scatter N.
#include <stdio.h>
#include <stdlib.h>

static unsigned long state = 1;

void heads(void)
{
	state = state * 6364136223846793005 + 1;
}

void tails(void)
{
	state = state * 2862933555777941757 + 3;
}

int main(int argc, char **argv)
{
	for (long left = argc > 1 ? atol(argv[1]) : 0; left > 0; left--)
		(state >> 63 ? heads : tails)();
	printf("%lu\n", state);
	return 0;
}
