// Passes values through channels and buffers, while stacks move and goroutines change threads.
package main

import (
	"errors"
	"io"
	"runtime"
	"strings"
	"sync"
)

type Point struct{ X, Y int }

type Counter struct{ next byte }

var sink int

//go:noinline
func grow(depth int) int {
	var pad [64]int
	if pad[depth%64] = depth; depth > 0 {
		return grow(depth-1) + pad[sink%64]
	}
	return 0
}

//go:noinline
func (c *Counter) Read(p []byte) (int, error) {
	grow(200)
	for i := range p[:3] {
		p[i] = 'a' + c.next
		c.next++
	}
	return 3, nil
}

//go:noinline
func Kinds() {
	pointers, points := make(chan *Point, 1), make(chan Point, 1)
	failures, signals := make(chan error, 1), make(chan struct{}, 1)
	pointers <- &Point{1, 2}
	sink += (<-pointers).X
	points <- Point{3, 4}
	close(points)
	for point := range points {
		sink += point.X
	}
	failures <- errors.New("no")
	<-failures
	signals <- struct{}{}
}

//go:noinline
func Select(in, idle chan string, out chan int) {
	select {
	case text := <-in:
		sink += len(text)
	case <-idle:
	case out <- 7:
	default:
	}
}

func selects() {
	in, idle, out := make(chan string, 1), make(chan string, 1), make(chan int, 1)
	Select(in, idle, out)
	Select(in, idle, out)
	in <- "in"
	Select(in, idle, out)
	idle <- "unseen"
	Select(in, idle, out)
	close(in)
	Select(in, idle, out)
}

//go:noinline
func Buffers() {
	var onStack [8]byte
	var counter Counter
	counter.Read(onStack[:])
	counter.Read(onStack[:])
	io.ReadFull(strings.NewReader("hello"), make([]byte, 512))
}

// The collector shrinks the stack while it waits.
//
//go:noinline
func Receive(numbers chan int, ready *sync.WaitGroup) (number int) {
	grow(200)
	ready.Done()
	return <-numbers
}

func main() {
	Kinds()
	selects()
	Buffers()
	var ready, done sync.WaitGroup
	numbers := make(chan int)
	for i := 0; i < 50; i++ {
		ready.Add(1)
		done.Add(1)
		go func() { Receive(numbers, &ready); done.Done() }()
	}
	ready.Wait()
	runtime.GC()
	for i := 0; i < 50; i++ {
		numbers <- 1000 + i
	}
	done.Wait()
}
