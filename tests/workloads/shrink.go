// The collector shrinks a stack under open calls, which then return on the smaller one.
// toolchains: gccgo gc
// want calls main.stretch 20000
// want unwound main.stretch 0
// want calls main.hold 10
// want unwound main.hold 0
// want open main.hold 0
// want calls main.later 10
// want parent main.later main.hold

package main

import (
	"fmt"
	"runtime"
)

var steps int

//go:noinline
func stretch(n int) {
	if n > 1 {
		stretch(n - 1)
	}
	steps++
}

//go:noinline
func later() { steps++ }

//go:noinline
func hold() {
	stretch(2000)
	for i := 0; i < 4; i++ {
		runtime.GC()
	}
	later()
	steps++
}

func main() {
	for i := 0; i < 10; i++ {
		hold()
	}
	fmt.Println(steps)
}
