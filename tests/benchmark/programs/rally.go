// Two goroutines pass a ball over channels: rally ROUNDS [FILE for runtime/trace].
package main

import (
	"os"
	"runtime/trace"
	"strconv"
)

//go:noinline
func serve(ball int, out chan<- int, in <-chan int) int {
	out <- ball
	return <-in
}

//go:noinline
func reply(in <-chan int, out chan<- int) { out <- <-in + 1 }

func main() {
	rounds, _ := strconv.Atoi(os.Args[1])
	if len(os.Args) > 2 {
		file, err := os.Create(os.Args[2])
		if err != nil {
			panic(err)
		}
		trace.Start(file)
		defer trace.Stop()
	}
	there, back := make(chan int), make(chan int)
	go func() {
		for {
			reply(there, back)
		}
	}()
	for ball := 0; ball < rounds; {
		ball = serve(ball, there, back)
	}
}
