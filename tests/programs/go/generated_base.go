// What every generated program starts with. The generator adds the rest, from level0 on.
package main

import (
	"runtime"
	"sync"
)

// Each goroutine has its own, so that no result depends on the schedule.
type state struct {
	sum     uint64
	nowhere *uint64
}
type stepper interface {
	f1(s *state, n uint64) uint64
}
type box struct{ held uint64 }
type pair struct{ low, high uint64 }
type outer struct {
	name string
	*box
}

var steppers = []stepper{&box{3}, outer{"promoted", &box{5}}}
var boxed = []interface{}{7, "text", &box{9}, nil}
var words = []string{"one", "two", "three", "four"}

var lock sync.Mutex
var entered, returned [256]int

func count(counter *int) { lock.Lock(); *counter++; lock.Unlock() }

func mix(n uint64) uint64 { n = n*6364136223846793005 + 1442695040888963407; return n ^ n>>29 }

// Runs on a goroutine of its own, which a panic or Goexit may end.
func spawn(work func(*state, uint64) uint64, n uint64) chan uint64 {
	result := make(chan uint64, 1)
	go func() {
		s := new(state)
		defer func() { recover(); result <- s.sum }()
		n = work(s, n)
		s.sum += n
	}()
	return result
}

func main() {
	var results []chan uint64
	for i := uint64(0); i < 96; i++ {
		results = append(results, spawn(level0[i%uint64(len(level0))], mix(i)))
	}
	runtime.Gosched()
	checksum := uint64(0)
	for _, result := range results {
		checksum += <-result
	}
	// A result is sent from a deferred call, while those that a panic leaves are still open.
	for runtime.NumGoroutine() > 1 {
		runtime.Gosched()
	}
	println("checksum", checksum)
	for k, calls := range entered {
		if calls > 0 {
			print("calls f", k, " ", calls, " ", returned[k], "\n")
		}
	}
}
