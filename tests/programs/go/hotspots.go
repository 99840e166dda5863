// One long loop, and a phase of many tiny calls: hotspots plain|values|deep [SCALE].
package main

import (
	"fmt"
	"os"
	"strconv"
)

type point struct {
	x, y int
	name string
}

//go:noinline
func tiny(x int) int { return x*3 + 1 }

//go:noinline
func describe(text string, at *point, x int) (int, error) { return len(text) + at.y + x*3, nil }

//go:noinline
func descend(depth, x int) int {
	if depth == 0 {
		return x
	}
	return descend(depth-1, x*3+1) + 1
}

//go:noinline
func manySmall(kind string, calls int) (sum int) {
	at := &point{1, 2, "origin"}
	switch kind {
	case "plain":
		for i := 0; i < calls; i++ {
			sum = tiny(sum)
		}
	case "values":
		for i := 0; i < calls; i++ {
			sum, _ = describe("thirty-two bytes of text, or so.", at, sum)
		}
	case "deep":
		for i := 0; i < calls; i += 50 {
			sum = descend(49, sum)
		}
	}
	return sum
}

//go:noinline
func oneBig(rounds int) (sum int) {
	for i := 0; i < rounds; i++ {
		sum = sum*31 + i
	}
	return sum
}

func main() {
	scale := 100
	if len(os.Args) > 2 {
		scale, _ = strconv.Atoi(os.Args[2])
	}
	fmt.Println(manySmall(os.Args[1], 50_000*scale) + oneBig(600_000*scale))
}
