// The fixed part of a random program (harness/random_program.py adds roots and the functions).
// Each goroutine logs its calls, and main prints the logs, one line each fact.
package main

import (
	"fmt"
	"runtime"
	"strings"
	"sync"
	"time"
)

type call struct {
	name, exit string
	depth      int
}

type log struct {
	goid, parent string
	calls, stack []*call
	sleeps       int
	sum          uint64
}

var (
	logs    []*log
	shared  sync.Mutex
	running sync.WaitGroup
	nowhere *int
)

func next(n *uint64) uint64 {
	*n = *n*6364136223846793005 + 1442695040888963407
	return *n >> 33
}

func goid() string {
	text := make([]byte, 40)
	return strings.Fields(string(text[:runtime.Stack(text, false)]))[1]
}

func (l *log) enter(name string) *call {
	c := &call{name, "unwound", len(l.stack)}
	l.calls, l.stack = append(l.calls, c), append(l.stack, c)
	return c
}

func (l *log) leave(c *call) {
	c.exit = "return"
	l.land(c.depth)
}

func (l *log) land(depth int) { l.stack = l.stack[:depth] }

//go:noinline
func (l *log) use(room []byte, n uint64) { room[n%uint64(len(room))]++ }

func (l *log) sleep() {
	l.sleeps++
	time.Sleep(200 * time.Microsecond)
}

func (l *log) start(n uint64, body func(*log, uint64)) <-chan bool {
	child, done := &log{parent: l.goid}, make(chan bool)
	shared.Lock()
	logs = append(logs, child)
	shared.Unlock()
	running.Add(1)
	go func() {
		defer running.Done()
		defer close(done)
		defer func() { recover() }()
		child.goid = goid()
		body(child, n)
	}()
	return done
}

func main() {
	runtime.GOMAXPROCS(4)
	idle, first := runtime.NumGoroutine(), &log{goid: goid()}
	for n, root := range roots {
		first.start(uint64(n), root)
	}
	running.Wait()
	// A goroutine's last calls are unwound only after its deferred calls have run.
	for runtime.NumGoroutine() > idle {
		time.Sleep(time.Millisecond)
	}
	for _, l := range logs {
		fmt.Println("goroutine", l.goid, l.parent, l.sleeps)
		for _, c := range l.calls {
			fmt.Println("call", l.goid, c.depth, c.name, c.exit)
		}
	}
}
