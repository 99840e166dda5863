// Prints its id, and then calls one function for ever, on its first thread.
package main

import (
	"fmt"
	"os"
	"runtime"
)

var ticks int

//go:noinline
func tick() { ticks++ }

func init() { runtime.LockOSThread() }

func main() {
	for {
		tick()
		if ticks == 100000 {
			fmt.Println(os.Getpid())
		}
	}
}
