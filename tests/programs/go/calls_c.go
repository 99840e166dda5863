// C that computes, C that sleeps, and a callback on a thread of C's that then ends.
package main

/*
#include <pthread.h>
#include <unistd.h>
extern void calledBack(void);
static void burn(void) { for (volatile long i = 0; i < 50000000; i++); }
static void doze(void) { usleep(100000); }
static void *body(void *unused) { calledBack(); return unused; }
static void onThread(void) { pthread_t t; pthread_create(&t, 0, body, 0); pthread_join(t, 0); }
*/
import "C"

var callbacks int

//export calledBack
//go:noinline
func calledBack() { callbacks++ }

func main() {
	C.burn()
	C.doze()
	C.onThread()
}
