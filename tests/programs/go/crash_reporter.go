// Installs a C handler for SIGSEGV, as crash reporters do, and passes memory that it never reads.
package main

/*
#include <signal.h>
#include <unistd.h>
static void crashed(int number, siginfo_t *info, void *context) { _exit(99); }
static void install(void) {
	struct sigaction action = { .sa_sigaction = crashed, .sa_flags = SA_SIGINFO | SA_ONSTACK };
	sigaction(SIGSEGV, &action, 0);
}
*/
import "C"
import (
	"fmt"
	"syscall"
)

func main() {
	C.install()
	reserved, _ := syscall.Mmap(-1, 0, 4096, syscall.PROT_NONE, syscall.MAP_PRIVATE|syscall.MAP_ANON)
	fmt.Println("reserved", len(reserved))
}
