// main visits the numbers in order, and between visits is made to go on in another thread.
package main

import "runtime"

var last int

//go:noinline
func visit(n int) { last = n }

// It takes the thread that main gives up, and keeps it until main has gone on elsewhere.
func squat(settled, release chan bool) {
	runtime.LockOSThread()
	settled <- true
	<-release
	runtime.UnlockOSThread()
	settled <- true
}

func main() {
	for n := 0; n < 3000; n++ {
		settled, release := make(chan bool), make(chan bool)
		go squat(settled, release)
		<-settled
		visit(n)
		close(release)
		<-settled
	}
}
