// Starts N goroutines. With "pass N" they come and go, a hundred at a time. With "park N" they
// all block two calls deep; it then prints its pid and waits for the end of its input.
package main

import (
	"fmt"
	"os"
	"strconv"
	"sync"
)

//go:noinline
func wait(arrived *sync.WaitGroup, gate <-chan bool) {
	arrived.Done()
	<-gate
}

//go:noinline
func member(arrived *sync.WaitGroup, gate <-chan bool) { wait(arrived, gate) }

func gather(count int) chan<- bool {
	var arrived sync.WaitGroup
	gate := make(chan bool)
	arrived.Add(count)
	for i := 0; i < count; i++ {
		go member(&arrived, gate)
	}
	arrived.Wait()
	return gate
}

func main() {
	count, _ := strconv.Atoi(os.Args[2])
	if os.Args[1] == "park" {
		gather(count)
		fmt.Println(os.Getpid())
		fmt.Scanln()
		return
	}
	for ; count > 0; count -= 100 {
		close(gather(100))
	}
}
