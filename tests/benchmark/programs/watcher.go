// Watches the clock, and for each line of input prints the longest jump since the last, in
// nanoseconds. The benchmark adds the table of functions that it calls meanwhile.
package main

import (
	"bufio"
	"fmt"
	"os"
	"sync/atomic"
	"time"
)

var longest int64

//go:noinline
func step(n int) int { return n + 1 }

func watch() {
	last := time.Now()
	for n := 0; ; n++ {
		functions[n%len(functions)](n)
		for began := last; last.Sub(began) < 5*time.Microsecond; {
			now := time.Now()
			if jump := int64(now.Sub(last)); jump > atomic.LoadInt64(&longest) {
				atomic.StoreInt64(&longest, jump)
			}
			last = now
		}
	}
}

func main() {
	go watch()
	for lines := bufio.NewScanner(os.Stdin); lines.Scan(); {
		fmt.Println(atomic.SwapInt64(&longest, 0))
	}
}
