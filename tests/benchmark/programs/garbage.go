// Allocates N small objects of two sizes, with no call between them.
package main

import (
	"fmt"
	"os"
	"strconv"
)

var (
	pair  *[2]*int
	words []int
)

func main() {
	count, _ := strconv.Atoi(os.Args[1])
	for i := 0; i < count; i += 2 {
		pair = new([2]*int)
		words = make([]int, 6)
	}
	fmt.Println(len(pair), len(words))
}
