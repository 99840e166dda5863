// A service with the protocol of service.go. The request "confine VERDICT NUMBER..." has it give
// those system calls that verdict, in all its threads.
package main

import (
	"bufio"
	"fmt"
	"os"
	"runtime"
	"strconv"
	"strings"
	"syscall"
	"unsafe"
)

const (
	setNoNewPrivileges = 38
	seccomp            = 317
)

var filter []syscall.SockFilter

func number(text string) uint32 {
	value, _ := strconv.ParseUint(text, 0, 32)
	return uint32(value)
}

func confine(verdict string, calls []string) {
	filter = []syscall.SockFilter{{Code: 0x20}}
	for _, call := range calls {
		filter = append(filter, syscall.SockFilter{Code: 0x15, Jf: 1, K: number(call)},
			syscall.SockFilter{Code: 6, K: number(verdict)})
	}
	filter = append(filter, syscall.SockFilter{Code: 6, K: 0x7fff0000})
	program := &syscall.SockFprog{Len: uint16(len(filter)), Filter: &filter[0]}
	runtime.LockOSThread()
	defer runtime.UnlockOSThread()
	syscall.RawSyscall6(syscall.SYS_PRCTL, setNoNewPrivileges, 1, 0, 0, 0, 0)
	if _, _, failure := syscall.Syscall(seccomp, 1, 1, uintptr(unsafe.Pointer(program))); failure != 0 {
		panic(failure)
	}
}

//go:noinline
func handle(id int, name string, outside []byte) int {
	if name != strconv.Itoa(id) {
		panic(name)
	}
	return id
}

func main() {
	outside, _ := syscall.Mmap(-1, 0, 4, syscall.PROT_READ, syscall.MAP_PRIVATE|syscall.MAP_ANON)
	for lines := bufio.NewScanner(os.Stdin); lines.Scan(); {
		words := strings.Fields(lines.Text())
		if words[0] == "confine" {
			confine(words[1], words[2:])
			continue
		}
		sum, first := make(chan int), int(number(words[0]))
		go func() {
			runtime.LockOSThread() // so that the thread ends with it, and another is made
			total := 0
			for id := first; id < first+int(number(words[1])); id++ {
				total += handle(id, strconv.Itoa(id), outside)
			}
			sum <- total
		}()
		fmt.Println(<-sum)
	}
}
