/* Each function ends in a tail call of last(), after another kind of epilogue. */
#include <stdio.h>

#define KEPT __attribute__((noinline))

typedef int step(int);

static volatile int one = 1;

KEPT int last(int number)
{
	return printf("last %d\n", number);
}

static step *volatile pointer = last;

KEPT int direct(int number)
{
	puts("direct");
	return last(number);
}

KEPT int indirect(step *next, int number)
{
	puts("indirect");
	return next(number);
}

KEPT int large(int number)
{
	{
		volatile char room[70000];

		room[one] = (char)puts("large");
	}
	return last(number);
}

/* Its frame pointer is saved in the middle of its frame. */
KEPT int dynamic(double scale, int number)
{
	{
		volatile _Alignas(64) char room[64];

		room[one] = (char)puts("dynamic");
	}
	printf("%g\n", scale);
	return last(number);
}

/* One way out is taken before there is a frame. */
KEPT int early(step *next, int number)
{
	if (__builtin_expect(number == 4, 0))
		return next(number);
	puts("early");
	return last(number);
}

KEPT int by_switch(step *next, int number)
{
	switch (number + puts("") * 0) {
	case 3:
		puts("3");
		break;
	case 4:
		putchar('4');
		break;
	case 5:
		fflush(stdout);
		break;
	case 6:
		printf("%d\n", one);
		break;
	case 7:
		return 7;
	}
	return next(number);
}

KEPT int by_label(step *next, int number)
{
	static void *const labels[] = { &&say, &&again, &&leave };
	int at = 0;

	goto *labels[one - 1];
say:
	puts("say");
	goto *labels[at += one];
again:
	puts("again");
	goto *labels[at += one];
leave:
	return next(number);
}

KEPT int frameless_switch(step *next, int number)
{
	switch (number) {
	case 5:
		return puts("5") + 5;
	case 6:
		return next(number + one);
	case 7:
		return one;
	case 8:
		printf("%d\n", one);
		return last(number);
	case 9:
		return next(number);
	default:
		return 0;
	}
}

int main(void)
{
	direct(one - 1);
	indirect(pointer, one);
	large(2 * one);
	dynamic(0.5 * one, 3 * one);
	early(pointer, 4 * one);
	early(pointer, 5 * one);
	by_switch(pointer, 6 * one);
	by_label(pointer, 7 * one);
	frameless_switch(pointer, 8 * one);
	frameless_switch(pointer, 9 * one);
	return 0;
}
