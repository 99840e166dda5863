// Prints its own stack, then dies of a fault in a small function: both show every frame's place.
package main

import (
	"os"
	"runtime/debug"
)

//go:noinline
func load(p *int) int { return *p }

//go:noinline
func middle(p *int) int {
	os.Stderr.Write(debug.Stack())
	return load(p) + 1
}

//go:noinline
func top() int {
	defer func() { os.Stderr.Write(debug.Stack()) }()
	return middle(nil) + 1
}

func main() { println(top()) }
