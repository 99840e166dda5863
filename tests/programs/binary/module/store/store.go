// Package store holds a function in assembly, and one that only assembly calls.
package store

func Sum(a, b int) int

//go:noinline
func fromAssembly() {}

//go:noinline
func Stock(count int) int { return Sum(count, 1) }
