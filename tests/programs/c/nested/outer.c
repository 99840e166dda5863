/* Built with -O2, these end in jumps. */
#include <setjmp.h>
#include <unistd.h>

int inner(const char *text);

int outer(const char *text)
{
	return getpid() > 0 ? inner(text) : 0;
}

void escape(jmp_buf to)
{
	inner("0");
	longjmp(to, 1);
}
