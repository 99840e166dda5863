// The process replaces itself three times; an exec that fails returns like any call.
// toolchains: gcc
// want calls main 4
// want depth main 1
// want calls replace 7
// want parent replace main
// want open replace 3
// want unwound replace 0

#include <stdio.h>
#include <stdlib.h>
#include <sys/time.h>
#include <unistd.h>

__attribute__((noinline)) void replace(const char *path, int round)
{
	char text[16];

	snprintf(text, sizeof text, "%d", round);
	fflush(stdout);
	execl(path, path, text, NULL);
	printf("no exec in round %d\n", round);
}

int main(int argc, char **argv)
{
	int round = argc > 1 ? atoi(argv[1]) : 0;

	/* Untraced, the timer of -pg would outlive its handler. */
	setitimer(ITIMER_PROF, &(struct itimerval){ 0 }, NULL);
	replace("/no/such/program", round);
	if (round < 3)
		replace(argv[0], round + 1);
	return 0;
}
