// Allocates in many ways. With "truth", prints for each way what the runtime counts: objects a call
// by testing.AllocsPerRun, and bytes in all by a heap profile at rate 1.
package main

import (
	"fmt"
	"os"
	"runtime"
	"strings"
	"sync"
	"testing"
)

const calls = 200

type node struct {
	next  *node
	label string
	id    int
}

var (
	bytes    []byte
	numbers  []int
	pointers []*node
	list     *node
	small    *int32
	text     string
	boxed    interface{}
	table    map[int]int
	pipe     chan node
	later    func() int
	size     = 100
)

func none()      { size += len(text) - len(text) }
func tiny()      { small = new(int32) }
func record()    { list = &node{id: size} }
func rounded()   { bytes = make([]byte, size) }
func headed()    { pointers = make([]*node, 128) }
func large()     { bytes = make([]byte, 400*size) }
func empty()     { bytes = make([]byte, size-100) }
func joined()    { text = os.Args[0][:1] + "0123456789012345678901234567890123456789" }
func converted() { boxed = node{id: size} }
func channel()   { pipe = make(chan node, 3) }
func closure()   { a, b, c := size, size+1, size+2; later = func() int { return a + b + c } }
func library()   { text = strings.Repeat("ab", size) }
func mapped()    { table = make(map[int]int); table[size] = 1 }

func grown() {
	numbers = make([]int, 2)
	for i := 0; i < 1000; i++ {
		numbers = append(numbers, i)
	}
}

var ways = map[string]func(){"none": none, "tiny": tiny, "record": record, "rounded": rounded,
	"headed": headed, "large": large, "empty": empty, "joined": joined, "converted": converted,
	"channel": channel, "closure": closure, "library": library, "mapped": mapped, "grown": grown}

func both() { ways["record"](); bytes = make([]byte, 10*size); ways["rounded"]() }

func repeat(way func()) {
	for i := 0; i < calls; i++ {
		way()
	}
}

func profiled(name string) (sum int64) {
	records := make([]runtime.MemProfileRecord, 4000)
	count, _ := runtime.MemProfile(records, true)
	for _, each := range records[:count] {
		frames := runtime.CallersFrames(each.Stack())
		for frame, more := (runtime.Frame{}), true; more; {
			if frame, more = frames.Next(); frame.Function == "main."+name {
				sum += each.AllocBytes
			}
		}
	}
	return sum
}

func truth() {
	runtime.MemProfileRate = 1
	bytes = make([]byte, 8<<20) // uses up the distance to the next sample at the old rate
	for _, way := range ways {
		repeat(way)
	}
	for i := 0; i < 3; i++ {
		runtime.GC()
	}
	sums := map[string]int64{}
	for name := range ways {
		sums[name] = profiled(name)
	}
	for name, way := range ways {
		fmt.Println(name, calls*testing.AllocsPerRun(calls, way), sums[name])
	}
}

// Makes garbage faster than the collector marks, so that it must help.
func churn() {
	for i := 0; i < 3000; i++ {
		pointers = make([]*node, 20000)
	}
}

func main() {
	switch os.Args[1] {
	case "truth":
		runtime.GOMAXPROCS(1)
		truth()
	case "churn":
		for i := 0; i < 1000000; i++ {
			list = &node{next: list}
		}
		for _, job := range []func(){none, none, churn, none} {
			step(job)
		}
	case "both":
		repeat(both)
	default:
		runtime.GC() // its first run allocates the workers
		var group sync.WaitGroup
		for _, way := range ways {
			group.Add(1)
			go func(way func()) { defer group.Done(); alone.Lock(); repeat(way); alone.Unlock() }(way)
		}
		group.Wait()
	}
}

var alone sync.Mutex

func step(job func()) { defer func() {}(); job() }
