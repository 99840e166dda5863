// Threads end by pthread_exit two calls deep; later threads reuse their stacks and start clean.
// toolchains: gcc
// want calls body 50
// want tasks body 50
// want parent body -
// want calls quit 50
// want parent quit body
// want calls forget 50
// want calls unreached 0

#include <pthread.h>
#include <stdio.h>

static pthread_key_t key;
static int forgotten;

__attribute__((noinline)) void forget(void *value)
{
	forgotten += value != NULL;
}

__attribute__((noinline)) void quit(void)
{
	pthread_exit(NULL);
}

__attribute__((noinline)) void unreached(void)
{
	puts("pthread_exit returned");
}

__attribute__((noinline)) void *body(void *value)
{
	pthread_setspecific(key, value);
	quit();
	unreached();
	return NULL;
}

int main(void)
{
	pthread_key_create(&key, forget);
	for (int i = 0; i < 50; i++) {
		pthread_t thread;

		pthread_create(&thread, NULL, body, &key);
		pthread_join(thread, NULL);
	}
	printf("%d\n", forgotten);
	return 0;
}
