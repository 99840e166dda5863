// Links in much of what the runtime defines under other packages' names.
package main

import (
	"os"
	"os/exec"
	"os/signal"
	"reflect"
	"runtime/debug"
	"sync"
	"time"
)

// Named as the functions are that the runtime lends.
//
//go:noinline
func runtime_pause() { time.Sleep(time.Millisecond) }

func main() {
	var group sync.WaitGroup
	group.Add(1)
	time.AfterFunc(time.Millisecond, group.Done)
	group.Wait()
	runtime_pause()
	signal.Ignore(os.Interrupt)
	debug.SetGCPercent(50)
	reflect.MakeMap(reflect.TypeOf(map[int]int{})).SetMapIndex(reflect.ValueOf(1), reflect.ValueOf(2))
	if len(os.Args) > 1 {
		exec.Command(os.Args[1]).Run()
	}
}
