// Waits for a line, and then makes 30 million calls between two calls of chosen.
package main

import "fmt"

func fib(n int) int {
	if n < 2 {
		return n
	}
	return fib(n-1) + fib(n-2)
}

//go:noinline
func chosen() int { return fib(5) }

func main() {
	fmt.Println(chosen())
	fmt.Scanln()
	fmt.Println(fib(35))
	chosen()
}
