// The program that version1.data is a trace of: go build -trimpath, then tracer record -a.
package main

import "errors"

//go:noinline
func check(name string, sizes []int) (int, error) {
	if len(sizes) == 0 {
		return 0, errors.New("no sizes")
	}
	return len(name), nil
}

//go:noinline
func fail() { panic("planned") }

func work(done chan<- bool) {
	defer func() { done <- recover() != nil }()
	check("alice", []int{1, 2})
	check("bob", nil)
	fail()
}

func main() {
	done := make(chan bool)
	go work(done)
	<-done
}
