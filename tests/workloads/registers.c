// Every register that carries an argument or a result, and errno, survives the probes.
// toolchains: gcc
// want calls integers 2000
// want calls doubles 2000
// want calls extended 2000
// want calls variadic 2000
// want calls wide_result 2000
// want calls big_result 2000
// want calls sets_errno 2000

#include <complex.h>
#include <errno.h>
#include <stdarg.h>
#include <stdio.h>

#define APART __attribute__((noipa))

struct big {
	long words[5];
};

APART long integers(long a, long b, long c, long d, long e, long f, long g)
{
	return a + 2 * b + 3 * c + 5 * d + 7 * e + 11 * f + 13 * g;
}

APART double complex doubles(double a, double b, double c, double d, double e, double f, double g,
			     double h)
{
	return CMPLX(a + 2 * b + 3 * c + 5 * d, e + 2 * f + 3 * g + 5 * h);
}

APART long double extended(long double x)
{
	return x / 3;
}

APART double variadic(int count, ...)
{
	va_list list;
	double sum = 0;

	va_start(list, count);
	while (count--)
		sum = sum * 2 + va_arg(list, double);
	va_end(list);
	return sum;
}

APART __int128 wide_result(long n)
{
	return (__int128)n << 64 | 7;
}

APART struct big big_result(long n)
{
	return (struct big){ { n, 1, 2, 3, -n } };
}

APART int sets_errno(int value)
{
	int before = errno;

	errno = value;
	return before;
}

int main(void)
{
	long double total = 0;

	for (int n = 0; n < 2000; n++) {
		double complex z = doubles(n, 1, 2, 3, 4, 5, 6, n);

		total += creal(z) * cimag(z) + integers(n, 1, 2, 3, 4, 5, n) + extended(n);
		total += variadic(3, 0.5, 1.5, (double)n) + (long)(wide_result(n) >> 64);
		total += big_result(n).words[4];
		errno = n;
		total += sets_errno(2 * n);
		total += errno;
	}
	printf("%.6Lf\n", total);
	return 0;
}
