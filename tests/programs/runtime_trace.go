// Waits in several ways while writing the runtime's own execution trace to the file it is given.
package main

import (
	"os"
	"runtime/trace"
	"sync"
	"time"
)

const pause = 150 * time.Millisecond

func main() {
	file, err := os.Create(os.Args[1])
	if err != nil || trace.Start(file) != nil {
		os.Exit(1)
	}
	var lock sync.Mutex
	var done sync.WaitGroup
	in, out, either := make(chan int), make(chan int), make(chan int)
	start := func(body func()) {
		done.Add(1)
		go func() {
			defer done.Done()
			body()
		}()
	}

	lock.Lock()
	start(func() { <-in })
	start(func() { out <- 1 })
	start(func() {
		start(func() {
			lock.Lock()
			lock.Unlock()
		})
		select {
		case <-either:
		case <-make(chan int):
		}
	})
	start(func() {
		time.Sleep(pause)
		in <- <-out
		time.Sleep(pause)
		close(either)
		lock.Unlock()
	})
	done.Wait()
	trace.Stop()
	file.Close()
}
