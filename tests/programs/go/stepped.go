// Repeats varied work on one thread, whose id it prints with the address of its count of rounds,
// while it is profiled. When its standard input ends it prints whether every round gave the same result.
package main

import (
	"fmt"
	"io"
	"os"
	"runtime"
	"runtime/pprof"
	"sync/atomic"
	"syscall"
	"unsafe"
)

var (
	total    int
	rounds   int64
	finished int32
)

//go:noinline
func tick() { total++ }

//go:noinline
func load(p *int) int { return *p }

// Each case ends in a call and a return, which leaves no room for a full jump.
//
//go:noinline
func dispatch(n int) {
	switch n {
	case 0:
		tick()
		return
	case 1:
		tock()
		return
	case 2:
		tack()
		return
	case 3:
		tuck()
		return
	case 4:
		total += 4
	case 5:
		total += 50
	case 6:
		total += 600
	case 7:
		total += 7000
	}
}

//go:noinline
func tock() { tick() }

//go:noinline
func tack() { total += load(&total) % 7 }

//go:noinline
func tuck() { total += syscall.Getpagesize() }

//go:noinline
func round() int {
	total = 0
	for n := 0; n < 9; n++ {
		dispatch(n)
	}
	return total
}

func main() {
	runtime.GOMAXPROCS(3)
	runtime.LockOSThread()
	// libgo's profiler now and then crashes by itself on arm64. Signals are handled without it.
	if runtime.Compiler != "gccgo" || runtime.GOARCH != "arm64" {
		if err := pprof.StartCPUProfile(io.Discard); err != nil {
			panic(err)
		}
	}
	go func() {
		io.ReadAll(os.Stdin)
		atomic.StoreInt32(&finished, 1)
	}()
	first, same := round(), true
	fmt.Println(os.Getpid(), syscall.Gettid(), uintptr(unsafe.Pointer(&rounds)))
	for atomic.LoadInt32(&finished) == 0 {
		same = same && round() == first
		rounds++
	}
	runtime.GC()
	pprof.StopCPUProfile()
	fmt.Println(same)
}
