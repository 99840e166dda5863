// A small fixed tree of calls, with two into the C library.
// want calls main 1
// want calls outer 3
// want parent outer main
// want calls inner 6
// want parent inner outer
// want calls leaf 7
// want parent leaf inner|main
// want open leaf 0

#include <stdio.h>
#include <unistd.h>

static int total;

__attribute__((noipa)) void leaf(void)
{
	total += getppid() > 0;
}

__attribute__((noipa)) void inner(void)
{
	leaf();
	total++;
}

__attribute__((noipa)) void outer(void)
{
	inner();
	inner();
	total++;
}

int main(void)
{
	for (int i = 0; i < 3; i++)
		outer();
	leaf();
	printf("%d\n", total);
	return 0;
}
