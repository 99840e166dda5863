// A busy service that checks its own answers, with the protocol of go/service.go.
#include <pthread.h>
#include <stdio.h>
#include <unistd.h>

long compute(long n)
{
	return n < 10 ? n : compute(n / 10) * 10 + n % 10;
}

void stall(void)
{
	usleep(400000);
}

long handle(long id)
{
	if (id == 7777)
		stall();
	return compute(id);
}

void *background(void *unused)
{
	for (long n = 0; compute(n) == n; n++)
		if (n % 20 == 0)
			usleep(1000);
	_exit(3);
	return unused;
}

void serve(void)
{
	for (long first, count; scanf("%ld %ld", &first, &count) == 2;) {
		long sum = 0;

		for (long id = first; id < first + count; id++)
			sum += handle(id);
		printf("%ld\n", sum);
		fflush(stdout);
	}
}

int main(void)
{
	pthread_t thread;

	for (int i = 0; i < 3; i++)
		pthread_create(&thread, NULL, background, NULL);
	serve();
	return 0;
}
