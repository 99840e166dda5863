// C calls back into Go, on a goroutine's own thread and on threads that Go did not start.
// want calls main.throughC 20
// want calls main.visit 60
// want parent main.visit main.visitFromC
// want calls main.visitFromC 60
// want unwound main.visit 0
// want unwound main.throughC 0
// want calls main.after 20
// want parent main.after main.throughC

package main

// void on_this_thread(void);
// void on_new_thread(void);
import "C"

import "fmt"

var visits int

//go:noinline
func visit() { visits++ }

//export visitFromC
//go:noinline
func visitFromC() { visit() }

//go:noinline
func after() { visits += 100 }

//go:noinline
func throughC() {
	C.on_this_thread()
	C.on_new_thread()
	after()
}

func main() {
	for i := 0; i < 20; i++ {
		throughC()
	}
	fmt.Println(visits)
}
