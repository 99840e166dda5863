// Direct-threaded code, from a table of label differences of the type ENTRY.
#include <stdio.h>

static void *steps[8];
static volatile int worked;
static int result;

__attribute__((noinline)) void work(void)
{
	worked++;
}

__attribute__((noinline)) void run(const unsigned char *program, int length)
{
	static const ENTRY offsets[] = { &&add - &&BASE, &&last - &&BASE, &&end - &&BASE };
	void **next = steps;

	for (int i = 0; i < length; i++)
		steps[i] = &&BASE + offsets[program[i]];
	work();
	goto **next++;
add:
	work();
	if (++result < 100)
		goto **next++;
last:
	result += 5;
end:
	return;
}

int main(void)
{
	run((const unsigned char[]){ 0, 2 }, 2);
	run((const unsigned char[]){ 0, 1 }, 2);
	printf("%d\n", result);
}
