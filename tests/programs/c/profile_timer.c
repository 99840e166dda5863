// Says whether a profiling timer runs, as -pg's start-up code arranges.
#include <stdio.h>
#include <sys/time.h>

int main(void)
{
	struct itimerval timer;

	getitimer(ITIMER_PROF, &timer);
	puts(timer.it_interval.tv_usec ? "timer" : "no timer");
	return 0;
}
