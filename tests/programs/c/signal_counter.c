// signal_counter N LAST [leave]: says "got" for each signal N, until signal LAST comes.
// With "leave" it first makes a process group of its own.
#include <signal.h>
#include <stdio.h>
#include <stdlib.h>
#include <unistd.h>

void say(const char *text)
{
	puts(text);
	fflush(stdout);
}

int main(int argc, char **argv)
{
	int counted = atoi(argv[1]);
	sigset_t wanted;

	sigemptyset(&wanted);
	sigaddset(&wanted, counted);
	sigaddset(&wanted, atoi(argv[2]));
	sigprocmask(SIG_BLOCK, &wanted, NULL);
	if (argc > 3)
		setpgid(0, 0);
	say("ready");
	for (int number; sigwait(&wanted, &number) == 0 && number == counted;)
		say("got");
}
