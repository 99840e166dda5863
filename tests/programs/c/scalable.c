// Keeps values in SVE's registers, across calls and in a loop without any, and prints how many it
// lost. With an argument it loops until a signal comes.
#include <arm_sve.h>
#include <signal.h>
#include <stdio.h>

static volatile int is_over;

static void end(int number)
{
	is_over = number;
}

__attribute__((noipa)) static svint64_t bump(svbool_t lanes, svint64_t values, const char *text)
{
	return svadd_n_s64_z(lanes, values, *text - '0');
}

__attribute__((noipa)) static long across_calls(void)
{
	svint64_t values = svdup_s64(0);

	for (int i = 0; i < 100; i++)
		values = bump(svptrue_b64(), values, "1");
	return 100 * svcntd() - svaddv(svptrue_b64(), values);
}

__attribute__((noipa)) static long in_a_loop(void)
{
	svint64_t values = svdup_s64(0);
	long rounds = 0;

	for (; !is_over; rounds++)
		values = svadd_n_s64_m(svptrue_b64(), values, 1);
	return rounds * svcntd() - svaddv(svptrue_b64(), values);
}

int main(int argc, char **argv)
{
	(void)argv;
	signal(SIGTERM, end);
	puts("ready");
	fflush(stdout);
	printf("%ld\n", argc > 1 ? in_a_loop() : across_calls());
}
