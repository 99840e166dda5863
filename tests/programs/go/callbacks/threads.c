// The C half of main.go.
#include <pthread.h>

void visitFromC(void);

void on_this_thread(void)
{
	visitFromC();
}

static void *visit_twice(void *unused)
{
	visitFromC();
	visitFromC();
	return unused;
}

void on_new_thread(void)
{
	pthread_t thread;

	pthread_create(&thread, 0, visit_twice, 0);
	pthread_join(thread, 0);
}
