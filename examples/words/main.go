// Words counts the words of two lines, each on a goroutine of its own.
package main

import (
	"fmt"
	"strings"
)

// The compiler would inline functions this small, and an inlined call cannot be traced.
//
//go:noinline
func count(line string) int {
	return len(strings.Fields(line))
}

//go:noinline
func worker(line string, counts chan<- int) {
	counts <- count(line)
}

func total(lines []string) (sum int) {
	counts := make(chan int)
	for _, line := range lines {
		go worker(line, counts)
	}
	for range lines {
		sum += <-counts
	}
	return sum
}

func main() {
	fmt.Println(total([]string{"the quick brown fox", "jumps over the lazy dog"}))
}
