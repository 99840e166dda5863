/* What every generated program starts with. It compiles as C and as C++. */
#include <alloca.h>
#include <pthread.h>
#include <setjmp.h>
#include <signal.h>
#include <stdarg.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

typedef unsigned long word;
typedef struct {
	word low, high, spare;
} triple;

#define KEPT __attribute__((noinline))
#define MIX(n) ((n) = (n) * 6364136223846793005UL + 1442695040888963407UL, (n) ^= (n) >> 29)

static volatile word sink;
static word checksum;

#ifdef COUNTING
static word entered[256], returned[256];

static void leave(int *function)
{
	returned[*function]++;
}

#define ENTER(k) int function __attribute__((cleanup(leave))) = (entered[k]++, k)
#else
/* No code, but the optimiser may no longer drop or merge calls. */
#define ENTER(k) __asm__ volatile("# " #k)
#endif

#ifdef __cplusplus
struct guard {
	~guard()
	{
		sink = sink + 1;
	}
};

#define GUARD guard cleanup
#define RAISE throw 1
#define ATTEMPT(n, call)                                                                           \
	try {                                                                                      \
		n = call;                                                                          \
	} catch (int) {                                                                            \
		n += 7;                                                                            \
	}
#else
static __thread jmp_buf *handler;

#define GUARD
#define RAISE longjmp(*handler, 1)
#define ATTEMPT(n, call)                                                                           \
	{                                                                                          \
		jmp_buf here, *volatile outer = handler;                                           \
		volatile word before = n;                                                          \
		handler = &here;                                                                   \
		if (setjmp(here))                                                                  \
			n = before + 7;                                                            \
		else                                                                               \
			n = call;                                                                  \
		handler = outer;                                                                   \
	}
#endif

static void *roots(void *start);

int main(void)
{
	pthread_t thread;

	roots(NULL);
	if (pthread_create(&thread, NULL, roots, &thread) || pthread_join(thread, NULL))
		return 1;
	fprintf(stderr, "checksum %lu\n", checksum);
#ifdef COUNTING
	for (int k = 0; k < 256; k++)
		fprintf(stderr, "calls f%d %lu %lu\n", k, entered[k], returned[k]);
#endif
	return 0;
}
