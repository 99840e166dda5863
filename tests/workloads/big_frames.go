// A 64 KiB frame makes each new goroutine restart the prologue on a larger stack: still one call.
// toolchains: gccgo gc
// want calls main.roomy 1000
// want tasks main.roomy 1000
// want depth main.roomy 1
// want unwound main.roomy 0
// want open main.roomy 0
// want calls main.touch 1000
// want parent main.touch main.roomy

package main

import "fmt"

//go:noinline
func touch(room []byte, n int) { room[n] = byte(n) }

//go:noinline
func roomy(n int) int {
	var room [64 << 10]byte
	touch(room[:], n)
	return int(room[n])
}

func main() {
	results, total := make(chan int), 0
	for n := 0; n < 1000; n++ {
		go func(n int) { results <- roomy(n) }(n)
		total += <-results
	}
	fmt.Println(total)
}
