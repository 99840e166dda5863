// stopper SIGNAL: stops itself by it after a line of input. With 0 it ignores Ctrl-Z instead.
#include <signal.h>
#include <stdio.h>
#include <stdlib.h>
#include <unistd.h>

void say(const char *text)
{
	printf("%s %d\n", text, getpid());
	fflush(stdout);
}

int main(int argc, char **argv)
{
	char line[8];
	int number = atoi(argv[argc - 1]);

	if (!number)
		signal(SIGTSTP, SIG_IGN);
	say("ready");
	fgets(line, sizeof(line), stdin);
	if (number > 0)
		raise(number);
	say("resumed");
	return 7;
}
