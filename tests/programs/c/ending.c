// Makes 1,000 calls, then ends as told: ending exit N | raise N | crash | wait | catch N | echo.
#include <signal.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <unistd.h>

static volatile int steps;

void step(void)
{
	steps++;
}

void caught(int number)
{
	_exit(number + 50);
}

void end(const char *how, int number)
{
	if (strcmp(how, "exit") == 0)
		exit(number);
	if (strcmp(how, "raise") == 0)
		raise(number);
	if (strcmp(how, "crash") == 0)
		*(volatile int *)NULL = 1;
	if (strcmp(how, "echo") == 0) {
		for (int byte; (byte = getchar()) != EOF;)
			putchar(byte);
		fputs("to standard error\n", stderr);
		exit(0);
	}
	if (strcmp(how, "catch") == 0)
		signal(number, caught);
	printf("%d\n", getpid());
	fflush(stdout);
	for (;;)
		pause();
}

int main(int argc, char **argv)
{
	for (int i = 0; i < 1000; i++)
		step();
	end(argv[1], argc > 2 ? atoi(argv[2]) : 0);
}
