// Goroutines that stand in every kind of wait: standing [CROWD [SPINNERS]].
// It prints "ready", and for each line of input Go's own traceback of them all; or for the
// line "time", the milliseconds that this takes.
package main

import (
	"bufio"
	"fmt"
	"os"
	"runtime"
	"strconv"
	"sync"
	"sync/atomic"
	"syscall"
	"time"
)

type account struct {
	balance int
	mu      sync.Mutex
}

var (
	table   sync.RWMutex
	pending sync.WaitGroup
	changed = sync.NewCond(new(sync.Mutex))
	never   = make(chan int)
	turns   int64
)

func transfer(from, to *account, both *sync.WaitGroup) {
	from.mu.Lock()
	defer from.mu.Unlock()
	both.Done()
	both.Wait()
	to.mu.Lock()
	defer to.mu.Unlock()
	from.balance--
}

func write(locked chan bool) {
	table.Lock()
	defer table.Unlock()
	locked <- true
	<-never
}

func read() {
	table.RLock()
	defer table.RUnlock()
}

func join()    { pending.Wait() }
func receive() { <-never }
func send()    { make(chan int) <- 1 }
func nap()     { time.Sleep(time.Hour) }

func choose(other chan int) {
	select {
	case <-never:
	case <-other:
	}
}

func await() {
	changed.L.Lock()
	defer changed.L.Unlock()
	changed.Wait()
}

func inKernel() {
	var ends [2]int
	syscall.Pipe(ends[:])
	syscall.Read(ends[0], make([]byte, 1))
}

func dive(depth int) int {
	if depth == 0 {
		return <-never
	}
	return dive(depth-1) + 1
}

func spin() {
	for {
		atomic.AddInt64(&turns, time.Now().UnixNano()&1)
	}
}

func number(index int) (n int) {
	if len(os.Args) > index {
		n, _ = strconv.Atoi(os.Args[index])
	}
	return n
}

func main() {
	var both sync.WaitGroup
	left, right, locked := new(account), new(account), make(chan bool)
	both.Add(2)
	pending.Add(1)
	go transfer(left, right, &both)
	go transfer(right, left, &both)
	go write(locked)
	<-locked
	go read()
	go join()
	go send()
	go nap()
	go choose(make(chan int))
	go await()
	go inKernel()
	go dive(3)
	go dive(500)
	for i := number(1); i > 0; i-- {
		go receive()
	}
	for i := number(2); i > 0; i-- {
		go spin()
	}
	fmt.Println("ready")
	for lines := bufio.NewScanner(os.Stdin); lines.Scan(); {
		text := make([]byte, 64<<20)
		began := time.Now()
		text = text[:runtime.Stack(text, true)]
		if lines.Text() == "time" {
			fmt.Println(time.Since(began).Seconds() * 1000)
		} else {
			fmt.Printf("%s\nend\n", text)
		}
	}
}
