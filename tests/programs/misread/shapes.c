/* The ways in which compiled C jumps. Each function counts its calls, and main prints the counts.
 */
#include <stdio.h>
#include <stdlib.h>

#define FUNCTIONS(X)                                                                               \
	X(leaf)                                                                                    \
	X(rare)                                                                                    \
	X(falls_through)                                                                           \
	X(switch_or_tail)                                                                          \
	X(through_table)                                                                           \
	X(through_pointer)                                                                         \
	X(cold_without_frame)                                                                      \
	X(cold_cases)                                                                              \
	X(threaded)                                                                                \
	X(threaded_by_differences)                                                                 \
	X(stored_label)                                                                            \
	X(calls_library)
#define DECLARE(name)                                                                              \
	static volatile long name##_calls;                                                         \
	__attribute__((noinline)) int name(int x);
#define COUNT(name) name##_calls++
FUNCTIONS(DECLARE)

volatile int sink;
int (*volatile pointer)(int) = leaf;

int leaf(int x)
{
	COUNT(leaf);
	return x + sink;
}
__attribute__((cold)) int rare(int x)
{
	COUNT(rare);
	return sink += x & 3;
}

int falls_through(int x)
{
	COUNT(falls_through);
	switch (x % 9) {
	case 0:
		x += 3; /* fall through */
	case 1:
		x *= 5; /* fall through */
	case 2:
		x ^= 7; /* fall through */
	case 3:
		x -= 11; /* fall through */
	case 4:
		x++; /* fall through */
	case 5:
		return x;
	case 6:
		x <<= 1; /* fall through */
	case 7:
		return x + 1;
	}
	return 0;
}

int switch_or_tail(int x)
{
	COUNT(switch_or_tail);
	switch (x % 7) {
	case 0:
		return pointer(x);
	case 1:
		return leaf(x + 1);
	case 2:
		sink++; /* fall through */
	case 3:
		return x * 3;
	case 4:
		return falls_through(x);
	case 5:
		return x ^ sink;
	}
	return 1;
}

int through_table(int x)
{
	static int (*const table[])(int) = { leaf, falls_through, switch_or_tail };

	COUNT(through_table);
	return table[x % 3](x);
}

int through_pointer(int x)
{
	COUNT(through_pointer);
	return pointer(x + 2);
}

int cold_without_frame(int x)
{
	COUNT(cold_without_frame);
	if (x % 5 == 0) {
		sink ^= x;
		return rare(x);
	}
	return x + 1;
}

int cold_cases(int x)
{
	COUNT(cold_cases);
	switch (x % 8) {
	case 0:
		x += rare(x);
		break;
	case 1:
		x += leaf(x); /* fall through */
	case 2:
		x++;
		break;
	case 3:
		return rare(x) + 1;
	case 4:
		x = leaf(x) * 3; /* fall through */
	case 5:
		return x;
	case 6:
		x -= rare(x + 1);
	}
	return leaf(x) + 1;
}

int threaded(int x)
{
	static void *const steps[] = { &&add, &&twice, &&call, &&end };
	int next = x % 4;

	COUNT(threaded);
	goto *steps[next];
add:
	x += 3;
twice:
	x *= 2;
	goto *steps[2 + (x >> 2 & 1)];
call:
	x = leaf(x);
end:
	return x;
}

int threaded_by_differences(int x)
{
#ifdef NO_DIFFERENCES /* which clang cannot make across sections */
	static const int steps[3];
#else
	static const int steps[] = { &&add - &&add, &&twice - &&add, &&end - &&add };
#endif

	COUNT(threaded_by_differences);
	goto *(&&add + steps[x % 3]);
add:
	x += sink;
twice:
	x *= 2;
end:
	return x;
}

int stored_label(int x)
{
	static void *const steps[] = { &&more, &&end };
	void *volatile next = steps[x & 1];

	COUNT(stored_label);
	goto *next;
more:
	x += sink;
end:
	return x;
}

int calls_library(int x)
{
	COUNT(calls_library);
	srand(x);
	x = rand();
	return (x ^ rand()) & 0xff;
}

int main(void)
{
	unsigned sum = 0;

	for (volatile int i = 0; i < 100; i++) {
#define CALL(name) sum = sum * 31 + name(i);
		FUNCTIONS(CALL)
	}
#define PRINT(name) printf(#name " %ld\n", name##_calls);
	FUNCTIONS(PRINT)
	printf("main 1\nsum %u\n", sum);
}
