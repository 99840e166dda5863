// A timer's traced handler lands at any instruction, those of a half-finished probe included.
// toolchains: gcc
// want counted work
// want parent work main
// want unwound work 0
// want counted on_timer
// want parent on_timer main|work
// want unwound on_timer 0
// want counted tick
// want parent tick on_timer

#include <signal.h>
#include <stdio.h>
#include <sys/time.h>

enum {
	ENOUGH_TICKS = 300,
	MOST_WORK = 300000
};

static volatile long ticks, handled, worked;

__attribute__((noinline)) void tick(void)
{
	ticks++;
}

__attribute__((noinline)) void on_timer(int number)
{
	tick();
	handled += number == SIGALRM;
}

__attribute__((noinline)) void work(void)
{
	worked++;
}

int main(void)
{
	sigset_t timer;

	signal(SIGALRM, on_timer);
	setitimer(ITIMER_REAL, &(struct itimerval){ { 0, 30 }, { 0, 30 } }, NULL);
	while (ticks < ENOUGH_TICKS)
		if (worked < MOST_WORK)
			work();
	sigfillset(&timer);
	sigprocmask(SIG_BLOCK, &timer, NULL);
	fprintf(stderr, "counted work %ld\ncounted on_timer %ld\ncounted tick %ld\n", worked,
		handled, ticks);
	return 0;
}
