// One goroutine for each way to wait, each for about 100 ms: waits [FILE for runtime/trace].
// Each prints its role and goroutine id.
package main

import (
	"fmt"
	"net"
	"os"
	"regexp"
	"runtime"
	"runtime/trace"
	"strings"
	"sync"
	"syscall"
	"time"
)

var (
	lock    sync.Mutex
	full    = make(chan int)
	empty   = make(chan int)
	either  = make(chan int)
	never   = make(chan int)
	running sync.WaitGroup
)

func announce(role string) {
	text := make([]byte, 40)
	fmt.Println(role, strings.Fields(string(text[:runtime.Stack(text, false)]))[1])
}

//go:noinline
func start(role string, wait func()) {
	running.Add(1)
	go func() {
		announce(role)
		wait()
		running.Done()
	}()
}

// Blocks until the stack dump shows a goroutine in each state, however slow the machine.
func awaitStates(states ...string) {
	text := make([]byte, 1<<16)
	for _, state := range states {
		heading := regexp.MustCompile(`goroutine \d+ \[(` + state + `)`)
		for !heading.Match(text[:runtime.Stack(text, true)]) {
			time.Sleep(time.Millisecond)
		}
	}
}

func must(err error) {
	if err != nil {
		panic(err)
	}
}

func main() {
	if len(os.Args) > 1 {
		file, err := os.Create(os.Args[1])
		must(err)
		must(trace.Start(file))
		defer trace.Stop()
	}
	announce("main")
	listener, err := net.Listen("tcp", "127.0.0.1:0")
	must(err)
	client, err := net.Dial("tcp", listener.Addr().String())
	must(err)
	peer, err := listener.Accept()
	must(err)
	var pipe [2]int
	must(syscall.Pipe(pipe[:]))

	lock.Lock()
	start("mutex", lock.Lock)
	start("send", func() { full <- 1 })
	start("receive", func() { <-empty })
	start("select", func() {
		select {
		case <-either:
		case <-never:
		}
	})
	start("network", func() { client.Read(make([]byte, 1)) })
	start("syscall", func() { syscall.Read(pipe[0], make([]byte, 1)) })
	start("sleep", func() { time.Sleep(100 * time.Millisecond) })
	awaitStates("chan send", "chan receive", "select", "IO wait", "syscall",
		"semacquire|sync.Mutex.Lock")
	time.Sleep(100 * time.Millisecond)

	lock.Unlock()
	<-full
	empty <- 1
	either <- 1
	peer.Write([]byte{1})
	syscall.Write(pipe[1], []byte{1})
	running.Wait()
	start("leak", func() { <-never })
	awaitStates("chan receive")
	runtime.GC()
}
