// A timer's handler leaves by siglongjmp, abandoning whatever it interrupted, probes included.
// toolchains: gcc
// want calls attempt 300
// want parent attempt main
// want unwound attempt 0
// want calls escape 300
// want unwound escape 300
// want parent escape attempt|spin|work
// want parent work spin
// want depth work 1
// want calls landed 300
// want parent landed attempt

#include <setjmp.h>
#include <signal.h>
#include <stdio.h>
#include <sys/time.h>

static sigjmp_buf landing;
static volatile long worked, landings;

__attribute__((noinline)) void escape(int number)
{
	siglongjmp(landing, number);
}

__attribute__((noinline)) void work(void)
{
	worked++;
}

__attribute__((noinline)) void spin(void)
{
	for (int left = 1000;;)
		if (left > 0) {
			left--;
			work();
		}
}

__attribute__((noinline)) void landed(void)
{
	landings++;
}

__attribute__((noinline)) int attempt(int microseconds)
{
	if (sigsetjmp(landing, 1) == 0) {
		setitimer(ITIMER_REAL, &(struct itimerval){ .it_value.tv_usec = microseconds },
			  NULL);
		spin();
	}
	landed();
	return 1;
}

int main(void)
{
	signal(SIGALRM, escape);
	for (int i = 0; i < 300; i++)
		attempt(1 + i % 40);
	printf("%ld\n", landings);
	return 0;
}
