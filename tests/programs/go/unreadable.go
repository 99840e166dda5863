// unreadable WAY: takes faults out of the runtime's hands, and passes memory that cannot be read.
package main

import (
	"fmt"
	"os"
	"runtime"
	"strings"
	"syscall"
	"unsafe"
)

var kept []byte

//go:noinline
func take(kind string, bytes []byte) int { return len(bytes) }

func loseFaults(way string) {
	for _, number := range []syscall.Signal{syscall.SIGSEGV, syscall.SIGBUS} {
		mask := uint64(1) << uint(number-1)
		var byDefault [4]uintptr
		if way == "block" {
			syscall.RawSyscall6(syscall.SYS_RT_SIGPROCMASK, 0, uintptr(unsafe.Pointer(&mask)), 0, 8, 0, 0)
		} else {
			syscall.RawSyscall6(syscall.SYS_RT_SIGACTION, uintptr(number), uintptr(unsafe.Pointer(&byDefault)), 0, 8, 0, 0)
		}
	}
}

func main() {
	runtime.LockOSThread()
	loseFaults(os.Args[1])
	fmt.Scanln()
	reserved, _ := syscall.Mmap(-1, 0, 8<<20, syscall.PROT_NONE, syscall.MAP_PRIVATE|syscall.MAP_ANON)
	empty, _ := os.Create("empty")
	pastTheEnd, _ := syscall.Mmap(int(empty.Fd()), 0, 4096, syscall.PROT_READ, syscall.MAP_SHARED)
	mapped, _ := syscall.Mmap(-1, 0, 4096, syscall.PROT_READ|syscall.PROT_WRITE, syscall.MAP_PRIVATE|syscall.MAP_ANON)
	copy(mapped, "mapped")
	take("mapped", mapped[:6])
	// Below all else, since the runtime would soon map a hole among its own again.
	unmapped := *(*[]byte)(unsafe.Pointer(&[3]uintptr{0x20000, 16, 16}))
	kept = []byte(strings.Repeat("heap", 1<<18))
	take("heap", kept[:4])
	sum := take("reserved", reserved[5<<20:]) + take("past the end", pastTheEnd) + take("unmapped", unmapped)
	// gccgo's C library is not watched for this.
	if runtime.Compiler == "gc" {
		syscall.Mprotect(kept[:4096], syscall.PROT_NONE)
		take("protected", kept)
	}
	fmt.Println(sum)
}
