/* Hashes a part of its own code, as a FIPS module does. FIRST and LAST name the part's ends. */
#include <stdio.h>

#define IN_MODULE __attribute__((noinline, section(".text.module")))

volatile int sink;

IN_MODULE int FIRST(void)
{
	return sink + 1;
}
IN_MODULE int inside(int x)
{
	return x * 3 + sink;
}
IN_MODULE int LAST(void)
{
	return sink + 2;
}
__attribute__((noinline)) int outside(int x)
{
	return x * 5 + sink;
}

int main(void)
{
	unsigned hash = 0;

	for (const volatile unsigned char *byte = (void *)FIRST; byte < (unsigned char *)LAST;
	     byte++)
		hash = hash * 31 + *byte;
	puts(TEXT);
	printf("%u %d\n", hash, inside(1) + outside(2));
}
