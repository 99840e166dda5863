// Passes a 32-byte string N times, a different one from call to call.
package main

import (
	"fmt"
	"os"
	"strconv"
)

var total int

//go:noinline
func take(text string) { total += len(text) }

func main() {
	calls, _ := strconv.Atoi(os.Args[1])
	var texts [1024]string
	for i := range texts {
		texts[i] = fmt.Sprintf("/users/%016x/settings", uint64(i)*0x9e3779b97f4a7c15)
	}
	for i := 0; i < calls; i++ {
		take(texts[i%len(texts)])
	}
	fmt.Println(total)
}
