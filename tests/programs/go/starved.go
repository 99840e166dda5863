// Requests that only compute, for about half a millisecond each: starved COUNT.
package main

import (
	"fmt"
	"os"
	"strconv"
)

//go:noinline
func handle(id int) int {
	sum := id
	for i := 0; i < 400_000; i++ {
		sum = sum*31 + i
	}
	return sum
}

func main() {
	count, _ := strconv.Atoi(os.Args[1])
	sum := 0
	for id := 0; id < count; id++ {
		sum += handle(id)
	}
	fmt.Println(sum)
}
