/* C's kinds, the corners of its calling convention, and calls of its library. */
#include <complex.h>
#include <fcntl.h>
#include <signal.h>
#include <stdbool.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/mman.h>
#include <unistd.h>

#ifdef __clang__
#define KEPT __attribute__((noinline))
#else
#define KEPT __attribute__((noipa))
#endif

enum color {
	RED,
	GREEN = 5,
	BLUE = -1
};

struct point {
	int x, y;
};

struct mixed {
	float weight;
	char tag;
	double ratio;
};

struct person {
	char name[8];
	const char *city;
	struct person *next;
	unsigned age : 7;
	int balance : 4;
};

struct __attribute__((packed)) packed {
	char first;
	long second;
};

union either {
	int number;
	float real;
};

volatile int calls;

KEPT bool scalars(signed char a, unsigned short b, long c, char d, enum color e, enum color f)
{
	return ++calls + a + b + c + d + e + f;
}

KEPT long double wide(long double a, __int128 b, int c, double complex d, float complex e)
{
	return ++calls + a + b + c + creal(d) + crealf(e);
}

KEPT struct mixed in_registers(struct point at, struct mixed mixed, union either either)
{
	mixed.ratio += at.x + (either.number & ++calls & 0);
	return mixed;
}

KEPT struct person in_memory(struct person person, struct packed packed, int last)
{
	calls += packed.first;
	person.age = last;
	return person;
}

KEPT long split(long a, long b, long c, long d, long e, div_t f, ldiv_t g, long h)
{
	return (++calls & 0) + a + b + c + d + e + f.rem + g.rem + h;
}

KEPT const char *pointers(const char *text, struct point *at, int *number, void *nothing,
			  bool (*f)())
{
	calls += at && number && nothing && f;
	return text;
}

KEPT int variadic(double scale, int count, ...)
{
	return (++calls & 0) + count * (int)scale;
}

KEPT void at_page_end(const char *whole, const char *endless, const char *wild)
{
	calls += whole && endless && wild;
}

/* Called with constants, so that an optimiser makes a copy without them. */
static __attribute__((noinline)) int cloned(int constant, int changing, double scale)
{
	constant += (int)scale;
	return (++calls & 0) + constant * changing;
}

int main(int count, char **words)
{
	struct point at = { 1, -2 };
	int number = 7;
	char *pages =
		mmap(NULL, 131072, PROT_READ | PROT_WRITE, MAP_PRIVATE | MAP_ANONYMOUS, -1, 0);

	scalars(-3, 65535, -1L << 40, '\n', GREEN, 9);
	wide(0.1L, (__int128)-1 << 100, 3, 1.5 - 2 * I, 0.25f * I);
	in_registers(at, (struct mixed){ 1.5f, 'x', 0.5 }, (union either){ .real = 1 });
	in_memory((struct person){ "Ann", "Oslo", NULL, 99, -3 }, (struct packed){ 'p', 5 }, 40);
	split(1, 2, 3, 4, 5, (div_t){ 6, 7 }, (ldiv_t){ 8, 9 }, 10);
	pointers("tab\there", &at, &number, NULL, (bool (*)())scalars);
	variadic(2, 3, "extra", 0x1234);
	mprotect(pages + 65536, 65536, PROT_NONE);
	memcpy(pages + 65533, "ok", 3);
	at_page_end(pages + 65533, NULL, pages + 65536);
	pages[65535] = '!';
	at_page_end(NULL, pages + 65533, (const char *)8);
	calls = cloned(11, count, 1.5);
	calls = cloned(11, count + 1, 1.5);
	close(open("/dev/null", O_WRONLY | O_APPEND | O_CLOEXEC));
	signal(SIGUSR1, SIG_DFL);
	return write(1, "done\nnot this", 5) != 5 || getenv(words[0]);
}
