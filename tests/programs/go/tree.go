// A fixed tree of calls on two goroutines, with one slow branch, for filters to cut.
package main

import (
	"fmt"
	"strings"
	"time"
)

type Shelf struct{ items int }

//go:noinline
func (s *Shelf) Put(n int) { s.items += leaf(n) }

//go:noinline
func leaf(n int) int { return len(strings.Repeat("x", n)) }

//go:noinline
func slow() { time.Sleep(300 * time.Millisecond) }

//go:noinline
func left(s *Shelf) {
	s.Put(1)
	s.Put(2)
}

//go:noinline
func right(s *Shelf) int {
	left(s)
	slow()
	return leaf(3)
}

//go:noinline
func helper(done chan<- int) { done <- leaf(4) }

func tiny(n int) int { return n + 1 }

func main() {
	s, done := &Shelf{}, make(chan int, 1)
	go helper(done)
	left(s)
	fmt.Println(right(s), tiny(s.items), <-done)
}
