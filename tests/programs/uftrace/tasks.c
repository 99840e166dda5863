/* A thread and then a child process, each waited for, so that the order is fixed. */
#include <pthread.h>
#include <stdlib.h>
#include <sys/wait.h>
#include <unistd.h>

void step(void)
{
}

void *work(void *unused)
{
	step();
	step();
	return unused;
}

void quit(void)
{
	exit(0);
}

int main(int count, char **words)
{
	pthread_t thread;

	pthread_create(&thread, NULL, work, NULL);
	pthread_join(thread, NULL);
	if (count > 1 && words[1][0] == 'f' && fork() == 0)
		step();
	else if (count > 1)
		wait(NULL);
	if (count > 1 && words[1][0] == 'q')
		quit();
	return 0;
}
