// A pool of workers serves requests from a store. One request in 200 is slow, and
// doc/slow-calls.md finds out why.
package main

import (
	"fmt"
	"strings"
	"sync"
	"time"
)

var (
	mutex  sync.Mutex
	scores = map[string]int{"user-0": 3, "user-1": 5}
)

func lookUp(user string) int {
	mutex.Lock()
	defer mutex.Unlock()
	return scores[user]
}

func save(generation int) {
	mutex.Lock()
	defer mutex.Unlock()
	upload(fmt.Sprint("backup-", generation), len(scores))
}

//go:noinline
func upload(name string, entries int) {
	time.Sleep(40 * time.Millisecond) // a distant server
}

func backUp(generations <-chan int) {
	for generation := range generations {
		save(generation)
	}
}

func handle(id int, user string) string {
	return strings.Repeat("*", lookUp(user))
}

func work(requests <-chan int, done *sync.WaitGroup) {
	defer done.Done()
	for id := range requests {
		handle(id, fmt.Sprint("user-", id%2))
	}
}

func main() {
	requests, generations := make(chan int), make(chan int)
	var done sync.WaitGroup

	go backUp(generations)
	for i := 0; i < 3; i++ {
		done.Add(1)
		go work(requests, &done)
	}
	for id := 0; id < 1200; id++ {
		if id%600 == 300 {
			generations <- id / 600
		}
		time.Sleep(100 * time.Microsecond)
		requests <- id
	}
	close(requests)
	done.Wait()
}
