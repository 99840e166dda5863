// The least that tracing fib can cost: floor plain | read | store N.
// Each entry and return does nothing, reads the time stamp counter, or reads and stores it.
#include <stdint.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <x86intrin.h>

static volatile uint64_t ring[1 << 16];
static uint16_t next;

#define FIB(name, stamp)                                                                           \
	__attribute__((noipa)) static long name(int n)                                             \
	{                                                                                          \
		stamp;                                                                             \
		long result = n < 2 ? n : name(n - 1) + name(n - 2);                               \
		stamp;                                                                             \
		return result;                                                                     \
	}

FIB(plain, __asm__ volatile(""))
FIB(reading, __rdtsc())
FIB(storing, ring[next++] = __rdtsc())

int main(int argc, char **argv)
{
	if (argc != 3)
		return 2;
	long (*fib)(int) = strcmp(argv[1], "plain") == 0  ? plain
			   : strcmp(argv[1], "read") == 0 ? reading
							  : storing;

	printf("%ld\n", fib(atoi(argv[2])));
	return 0;
}
