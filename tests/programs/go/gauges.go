// Goroutines touch a known number of pages, one at a time, and change threads halfway.
package main

import (
	"runtime"
	"syscall"
)

const page = 4096

func touch(count int) {
	pages, err := syscall.Mmap(-1, 0, count*page, syscall.PROT_READ|syscall.PROT_WRITE,
		syscall.MAP_PRIVATE|syscall.MAP_ANON)
	if err != nil {
		panic(err)
	}
	syscall.Madvise(pages, syscall.MADV_NOHUGEPAGE)
	for i := 0; i < count; i++ {
		pages[i*page] = 1
	}
}

// Another goroutine takes this one's thread for good. Only here is this one free to move.
func leaveThread() {
	for first := syscall.Gettid(); syscall.Gettid() == first; {
		runtime.UnlockOSThread()
		locked := make(chan bool)
		go func() {
			runtime.LockOSThread()
			locked <- true
			select {}
		}()
		<-locked
		runtime.LockOSThread()
	}
}

func wander(count int) {
	touch(count / 2)
	leaveThread()
	touch(count / 2)
}

func fail() {
	defer touch(10)
	panic("failed")
}

func main() {
	done := make(chan bool)
	for i := 0; i < 3; i++ {
		go func() {
			runtime.LockOSThread()
			wander(4000)
			done <- true
		}()
		<-done
	}
	defer func() { recover() }()
	fail()
}
