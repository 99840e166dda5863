/* Calls a library that it was linked with, and then one that it opens. */
#include <dlfcn.h>
#include <setjmp.h>
#include <stdio.h>

int outer(const char *text);
void escape(jmp_buf to);

int main(int argc, char **argv)
{
	jmp_buf back;

	if (!setjmp(back))
		escape(back);

	int linked = outer("1");
	int (*opened)(const char *) = dlsym(dlopen(argv[argc - 1], RTLD_NOW), "outer");

	printf("%d %d\n", linked, opened("2"));
	return 0;
}
