// Passes values that another goroutine keeps tearing, and whose memory it keeps unmapping.

package main

import (
	"fmt"
	"sync/atomic"
	"syscall"
	"unsafe"
)

// Words are what a string and an interface are made of, but the collector ignores them.
type Words [4]uintptr

type Shared struct {
	Text string
	Held interface{}
}

var (
	Calls int
	stop  int32
)

//go:noinline
func Look(shared *Shared) { Calls++ }

func tear(words *Words) {
	samples := []interface{}{1.5, "text", Shared{Text: "inner"}, syscall.EPERM, []string{"x"}}
	for n := 0; atomic.LoadInt32(&stop) == 0; n++ {
		page, _ := syscall.Mmap(-1, 0, 4096, syscall.PROT_READ, syscall.MAP_ANON|syscall.MAP_PRIVATE)
		address := uintptr(unsafe.Pointer(&page[0]))
		*words = Words{address + 4090, uintptr(n % 12), *(*uintptr)(unsafe.Pointer(&samples[n%5])), address}
		syscall.Munmap(page)
	}
}

func main() {
	memory, _ := syscall.Mmap(-1, 0, 4096, syscall.PROT_READ|syscall.PROT_WRITE, syscall.MAP_ANON|syscall.MAP_PRIVATE)
	words := (*Words)(unsafe.Pointer(&memory[0]))
	go tear(words)
	for atomic.LoadUintptr(&words[0]) == 0 {
	}
	for Calls < 5000 {
		Look((*Shared)(unsafe.Pointer(words)))
	}
	atomic.StoreInt32(&stop, 1)
	fmt.Println(Calls)
}
