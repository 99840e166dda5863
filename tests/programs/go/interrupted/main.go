// Runs traced Go code in a signal handler, which interrupts the probes of a busy loop.
package main

import (
	"fmt"
	"os"
	"runtime"
	"syscall"
	"unsafe"
)

type action struct{ handler, flags, restorer, mask uintptr }

var handled int

func ownHandler() uintptr
func handler()

//go:nosplit
//go:noinline
func inHandler() { handled++ }

//go:noinline
func same(x int) int { return x }

func main() {
	runtime.LockOSThread()
	var current action
	syscall.RawSyscall6(syscall.SYS_RT_SIGACTION, uintptr(syscall.SIGALRM), 0, uintptr(unsafe.Pointer(&current)), 8, 0, 0)
	current.handler = ownHandler()
	syscall.RawSyscall6(syscall.SYS_RT_SIGACTION, uintptr(syscall.SIGALRM), uintptr(unsafe.Pointer(&current)), 0, 8, 0, 0)

	// A timer that signals this thread alone, every 50 microseconds.
	event := [16]int32{2: int32(syscall.SIGALRM), 3: 4, 4: int32(syscall.Gettid())}
	period := [4]int64{1: 50000, 3: 50000}
	var timer int32
	syscall.RawSyscall(syscall.SYS_TIMER_CREATE, 1, uintptr(unsafe.Pointer(&event)), uintptr(unsafe.Pointer(&timer)))
	syscall.RawSyscall6(syscall.SYS_TIMER_SETTIME, uintptr(timer), 0, uintptr(unsafe.Pointer(&period)), 0, 0, 0)
	calls := 0
	for ; calls < 1000000 || handled < 2000; calls++ {
		if same(calls) != calls {
			os.Exit(1)
		}
	}
	syscall.RawSyscall(syscall.SYS_TIMER_DELETE, uintptr(timer), 0, 0)
	fmt.Println(calls, handled)
}
