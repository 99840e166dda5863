// Package part lies below the main module's path, but in a module of its own.
package part

//go:noinline
func Price(count int) int { return count * 7 }
