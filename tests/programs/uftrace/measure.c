/* The second source file of calls.c, or a library for it. */
#include <unistd.h>

int twice(int number)
{
	return 2 * number;
}

int measure(int count)
{
	int sum = getppid() < 0;

	for (int i = 0; i < count; i++)
		sum += twice(i);
	return sum;
}
