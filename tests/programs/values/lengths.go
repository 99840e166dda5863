// Passes strings and slices of every short length, from the heap, the stack and the program's file.
package main

import (
	"fmt"
	"strings"
)

type point struct{ x, y int32 }

const literal = "the quick brown fox jumps over the lazy dog"

//go:noinline
func take(a string, n int, b []byte, c []uint16, p *point, f float64) (string, int) {
	return a[len(a)/2:], n + len(b) + len(c)
}

func main() {
	long, sum := strings.Repeat(literal, 100), 0
	var numbers [40]uint16
	for n := 0; n < 600; n++ {
		numbers[n%40] = uint16(n)
		p := &point{int32(n), -1}
		if n%3 == 0 {
			p = nil
		}
		_, some := take(literal[:n%len(literal)], n, []byte(long[n:2*n]), numbers[:n%40], p, 0.5)
		_, more := take(long[len(long)-7*n:], -n, nil, nil, p, float64(n))
		sum += some + more
	}
	fmt.Println(sum)
}
