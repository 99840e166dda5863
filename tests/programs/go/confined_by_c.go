// Has its C part forbid most of what an agent calls, and protect a page of Go's heap.
package main

/*
#cgo bare CFLAGS: -DBARE
#include <linux/filter.h>
#include <linux/seccomp.h>
#include <signal.h>
#include <sys/mman.h>
#include <sys/prctl.h>
#include <sys/syscall.h>
#include <unistd.h>

#define KILL(name) BPF_JUMP(BPF_JMP | BPF_JEQ | BPF_K, SYS_##name, 0, 1), BPF_STMT(BPF_RET | BPF_K, SECCOMP_RET_KILL_PROCESS)

static long confine(void) {
	struct sock_filter steps[] = { BPF_STMT(BPF_LD | BPF_W | BPF_ABS, 0), KILL(process_vm_readv),
		KILL(getppid), BPF_STMT(BPF_RET | BPF_K, SECCOMP_RET_ALLOW) };
	struct sock_fprog filter = { sizeof(steps) / sizeof(steps[0]), steps };

	prctl(PR_SET_NO_NEW_PRIVS, 1, 0, 0, 0);
#if defined(BARE) && defined(__aarch64__)
	register long x8 __asm__("x8") = SYS_seccomp, x0 __asm__("x0") = SECCOMP_SET_MODE_FILTER;
	register long x1 __asm__("x1") = 1, x2 __asm__("x2") = (long)&filter;

	__asm__ volatile("svc 0" : "+r"(x0) : "r"(x8), "r"(x1), "r"(x2) : "memory");
	return x0;
#elif defined(BARE)
	long result = SYS_seccomp;

	__asm__ volatile("syscall" : "+a"(result) : "D"(SECCOMP_SET_MODE_FILTER), "S"(1), "d"(&filter) : "rcx", "r11", "memory");
	return result;
#endif
	return syscall(SYS_seccomp, SECCOMP_SET_MODE_FILTER, SECCOMP_FILTER_FLAG_TSYNC, &filter);
}

static void protect(void *page) {
	signal(SIGSEGV, SIG_DFL);
	mprotect(page, 4096, PROT_NONE);
}
*/
import "C"
import (
	"fmt"
	"os"
	"os/exec"
	"unsafe"
)

var kept = make([]byte, 1<<20)

//go:noinline
func take(bytes []byte) int { return len(bytes) }

func main() {
	outside := (*[4]byte)(C.CBytes([]byte("in C")))[:]
	switch os.Args[1] {
	case "confine":
		fmt.Println(C.confine(), take(outside))
	case "protect":
		C.protect(unsafe.Pointer(&kept[0]))
		fmt.Println(take(kept))
	case "start":
		fmt.Println(take(outside), exec.Command(os.Args[0], "child").Run())
	default:
		take(nil)
	}
}
