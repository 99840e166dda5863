// Waits for a line, and then makes 30 million calls between two calls of chosen.
#include <stdio.h>

long fib(int n)
{
	return n < 2 ? n : fib(n - 1) + fib(n - 2);
}

long chosen(void)
{
	return fib(5);
}

int main(void)
{
	setlinebuf(stdout);
	printf("%ld\n", chosen());
	getchar();
	printf("%ld\n", fib(35));
	chosen();
	return 0;
}
