// Goroutines that each make a known number of calls: stalled GOROUTINES CALLS.
// It prints "ready", and for each line of input has them work and prints "done". The line "quiet"
// has one further goroutine make a single call, and stay in it until the next such line.
package main

import (
	"bufio"
	"fmt"
	"os"
	"strconv"
	"sync"
)

//go:noinline
func step(sum int) int { return sum*3 + 1 }

//go:noinline
func work(calls int, done *sync.WaitGroup) (sum int) {
	for i := 0; i < calls; i++ {
		sum = step(sum)
	}
	done.Done()
	return sum
}

//go:noinline
func rest(turn chan bool) { turn <- true; <-turn }

func main() {
	goroutines, _ := strconv.Atoi(os.Args[1])
	calls, _ := strconv.Atoi(os.Args[2])
	turn, isResting := make(chan bool), false
	fmt.Println("ready")
	for lines := bufio.NewScanner(os.Stdin); lines.Scan(); fmt.Println("done") {
		if lines.Text() == "quiet" {
			if isResting = !isResting; isResting {
				go func() { rest(turn); turn <- true }()
			} else {
				turn <- true
			}
			<-turn
			continue
		}
		var done sync.WaitGroup
		done.Add(goroutines)
		for i := 0; i < goroutines; i++ {
			go work(calls, &done)
		}
		done.Wait()
	}
}
