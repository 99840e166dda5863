// Passes bytes of its heap before, while and after their page is protected.
package main

import (
	"fmt"
	"strings"
	"syscall"
	"unsafe"
)

var kept = strings.Repeat("x", 1<<20)

func protect(page uintptr, protection int)

//go:noinline
func take(text string) int { return len(text) }

func main() {
	page := *(*uintptr)(unsafe.Pointer(&kept))
	sum := take(kept[:4])
	protect(page, syscall.PROT_NONE)
	sum += take(kept[:4])
	protect(page, syscall.PROT_READ|syscall.PROT_WRITE)
	fmt.Println(sum + take(kept[:4]))
}
