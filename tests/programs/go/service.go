// A busy service that allocates, panics and recovers, and checks its own answers.
// It reads "FIRST COUNT" lines, handles those requests, and prints their sum. Request 7777 is slow.
package main

import (
	"bufio"
	"fmt"
	"os"
	"runtime"
	"syscall"
	"time"
)

//go:noinline
func digits(n int) []int {
	if n < 10 {
		return []int{n}
	}
	return append(digits(n/10), n%10)
}

//go:noinline
func risky(n int) (sum int) {
	if n%5 == 0 {
		panic(n)
	}
	for _, digit := range digits(n) {
		sum = sum*10 + digit
	}
	return sum
}

//go:noinline
func compute(n int) (same int) {
	defer func() {
		if cause := recover(); cause != nil {
			same = cause.(int)
		}
	}()
	return risky(n)
}

//go:noinline
func stall() { time.Sleep(400 * time.Millisecond) }

//go:noinline
func handle(id int) int {
	if id == 7777 {
		stall()
	}
	return compute(id)
}

//go:noinline
func background() {
	for n := 0; ; n++ {
		if compute(n) != n {
			os.Exit(3)
		}
		if n%20 != 0 {
			continue
		}
		// libgo crashes by itself if timers that are due together follow a thread's pause.
		if runtime.Compiler == "gccgo" {
			syscall.Nanosleep(&syscall.Timespec{Nsec: 1e6}, nil)
		} else {
			time.Sleep(time.Millisecond)
		}
	}
}

//go:noinline
func serve() {
	for lines := bufio.NewScanner(os.Stdin); lines.Scan(); {
		var first, count, sum int
		fmt.Sscan(lines.Text(), &first, &count)
		for id := first; id < first+count; id++ {
			sum += handle(id)
		}
		fmt.Println(sum)
	}
}

func main() {
	for i := 0; i < 3; i++ {
		go background()
	}
	serve()
}
