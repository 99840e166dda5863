// A longjmp whose target is misread would unwind main too, and leave after() without a caller.
// want calls catcher 2
// want unwound deep 2
// want unwound middle 2
// want unwound catcher 0
// want unwound main 0
// want parent after catcher|main
// want parent catcher main
#include <setjmp.h>
#include <unistd.h>

static jmp_buf place;

void deep(void)
{
	longjmp(place, 1);
}

void middle(void)
{
	deep();
}

void after(void)
{
	usleep(1000);
}

void catcher(void)
{
	if (!setjmp(place))
		middle();
	after();
}

int main(void)
{
	for (int i = 0; i < 2; i++)
		catcher();
	after();
}
