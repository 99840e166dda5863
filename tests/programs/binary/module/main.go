// Holds inlined calls, a recovery, wrappers, and calls into a second package and a second module.
package main

import (
	"os"

	"example.com/shop.v2/nested/part"
	"example.com/shop.v2/store"
)

type till struct{ total int }

func innermost(count int) int { return store.Stock(count) + 1 }

func middle(count int) int { return innermost(count) * 2 }

//go:noinline
func (t *till) ring(count int) {
	defer func() { recover() }()
	t.total += middle(count) + part.Price(count)
}

var ring = (&till{}).ring

func main() {
	done := make(chan bool)
	go close(done)
	ring(len(os.Args))
	<-done
}
