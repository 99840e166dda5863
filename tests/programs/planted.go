// Each argument plants one cause for which a call of main.handle is slow, or a leak.
package main

import (
	"fmt"
	"net"
	"os"
	"runtime"
	"sync"
	"sync/atomic"
	"time"
)

const (
	requests    = 200
	slowRequest = 120
	delay       = 300 * time.Millisecond
)

//go:noinline
func handle(id int, body func(int)) {
	body(id)
}

func serve(body func(int)) {
	for id := 0; id < requests; id++ {
		handle(id, body)
	}
}

var lock sync.Mutex

//go:noinline
func lookUp(id int) {
	lock.Lock() // site: mutex
	lock.Unlock()
}

//go:noinline
func compact(generation int, locked chan<- bool) {
	lock.Lock()
	locked <- true
	for start := time.Now(); time.Since(start) < delay; {
		time.Sleep(delay / 3)
	}
	lock.Unlock()
}

// Several workers queue on the lock, so most of them are woken by one that only passes it on.
func plantMutex() {
	jobs, locked := make(chan int), make(chan bool)
	var done sync.WaitGroup
	for i := 0; i < 4; i++ {
		done.Add(1)
		go func() {
			defer done.Done()
			for id := range jobs {
				handle(id, lookUp)
			}
		}()
	}
	for id := 0; id < 4*requests; id++ {
		if id == slowRequest {
			go compact(7, locked)
			<-locked
		}
		jobs <- id
	}
	close(jobs)
	done.Wait()
}

//go:noinline
func store(item int) {
	if item == slowRequest {
		time.Sleep(delay)
	}
}

func plantChannel() {
	queue := make(chan int, 2)
	go func() {
		for item := range queue {
			store(item)
		}
	}()
	serve(func(id int) {
		queue <- id // site: channel
	})
}

//go:noinline
func backOff(id int) {
	if id == slowRequest {
		time.Sleep(delay) // site: sleep
	}
}

//go:noinline
func ask(peer net.Conn, id int) {
	peer.Write([]byte{byte(id)})
	peer.Read(make([]byte, 1)) // site: network
}

func plantNetwork() {
	listener, err := net.Listen("tcp", "127.0.0.1:0")
	check(err)
	go func() {
		client, err := listener.Accept()
		check(err)
		for id := make([]byte, 1); ; client.Write(id) {
			client.Read(id)
			store(int(id[0]))
		}
	}()
	peer, err := net.Dial("tcp", listener.Addr().String())
	check(err)
	serve(func(id int) { ask(peer, id) })
}

var spins int64

//go:noinline
func hog() {
	for start := time.Now(); time.Since(start) < delay/6; {
		for i := 0; i < 100000; i++ {
			atomic.AddInt64(&spins, 1)
		}
	}
}

func plantStarvation() {
	runtime.GOMAXPROCS(1)
	serve(func(id int) {
		if id != slowRequest {
			return
		}
		var finished int32
		for i := 0; i < 6; i++ {
			go func() {
				hog()
				atomic.AddInt32(&finished, 1)
			}()
		}
		for atomic.LoadInt32(&finished) < 6 {
			runtime.Gosched()
		}
	})
}

//go:noinline
func forgotten(reply chan<- int, started *sync.WaitGroup) {
	started.Done()
	reply <- 1 // site: leak
}

func plantLeak() {
	var started sync.WaitGroup
	runtime.GOMAXPROCS(1)
	for i := 0; i < 25; i++ {
		started.Add(1)
		go forgotten(make(chan int), &started)
	}
	started.Wait()
	time.Sleep(delay / 6)
}

func check(err error) {
	if err != nil {
		fmt.Fprintln(os.Stderr, err)
		os.Exit(1)
	}
}

func main() {
	map[string]func(){
		"mutex":      plantMutex,
		"channel":    plantChannel,
		"sleep":      func() { serve(backOff) },
		"network":    plantNetwork,
		"starvation": plantStarvation,
		"leak":       plantLeak,
	}[os.Args[1]]()
}
