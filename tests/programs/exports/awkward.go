// Hands awkward text to a goroutine that it starts and then waits for.

package main

import (
	"runtime"
	"strings"
)

const awkward = "=\"<b>&amp;</b>\",\n\xff\\é"

//go:noinline
func measure(text string) int {
	return len(text)
}

//go:noinline
func echo(text string) string {
	return text
}

// It answers only once its caller is parked, so that there is a wait and a wake-up.
//
//go:noinline
func answer(replies chan int) {
	stacks := make([]byte, 1<<16)
	for !strings.Contains(string(stacks[:runtime.Stack(stacks, true)]), "[chan receive") {
		runtime.Gosched()
	}
	replies <- measure(echo(awkward))
}

//go:noinline
func handle() int {
	replies := make(chan int)
	go answer(replies)
	return <-replies
}

func main() {
	handle()
}
