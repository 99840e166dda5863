// Does something awkward between two batches of calls, as c/mischief.c does: mischief WHAT [N].
package main

import (
	"fmt"
	"os"
	"runtime"
	"strconv"
	"sync"
	"sync/atomic"
	"syscall"
)

var steps int64

//go:noinline
func step() { atomic.AddInt64(&steps, 1) }

func batch(count int) {
	for ; count > 0; count-- {
		step()
	}
}

// Each goroutine keeps a thread to itself until all have one.
func startThreads(count int) {
	var everyone sync.WaitGroup
	everyone.Add(count)
	for i := 0; i < count; i++ {
		go func() {
			runtime.LockOSThread()
			step()
			everyone.Done()
			everyone.Wait()
		}()
	}
	everyone.Wait()
}

func misbehave(what string, n int) {
	switch what {
	case "close":
		for descriptor := 3; descriptor < 2000; descriptor++ {
			syscall.Close(descriptor)
		}
	case "chdir":
		fmt.Println(os.Chdir("/"))
	case "user":
		fmt.Println(syscall.Setuid(65534))
	case "clearenv":
		panic(syscall.Exec(os.Args[0], []string{os.Args[0], "environment"}, nil))
	case "environment":
		fmt.Println(os.Environ())
	case "threads":
		startThreads(n)
	case "wait":
		fmt.Println(os.Getpid())
		fmt.Scanln()
		batch(n)
	}
}

func main() {
	n, _ := strconv.Atoi(os.Args[len(os.Args)-1])
	batch(100)
	misbehave(os.Args[1], n)
	batch(100)
	startThreads(3)
	fmt.Println(steps)
}
