// A busy HTTP service on loopback that allocates, panics and recovers, and checks its own answers.
// It prints its port, and then answers each line on standard input with its counts of requests.
// With an argument n, one request in n waits for a lock that a slow goroutine holds.
package main

import (
	"bufio"
	"fmt"
	"io"
	"net"
	"net/http"
	"os"
	"runtime"
	"strconv"
	"sync"
	"sync/atomic"
	"time"
)

var (
	right, wrong, served int64
	slowEvery            int64
	table                sync.Mutex
)

//go:noinline
func triangle(n int) int {
	if n == 0 {
		return 0
	}
	return n + triangle(n-1)
}

//go:noinline
func risky(n int, cell *int) int {
	if n%7 == 0 {
		panic(n)
	}
	return *cell
}

//go:noinline
func guarded(n int) (result int) {
	defer func() {
		if recover() != nil {
			result = n
		}
	}()
	if n%5 == 0 {
		return risky(n, nil)
	}
	return risky(n, &n)
}

//go:noinline
func mix(x uint64) uint64 { return x*6364136223846793005 + 1 }

// spin is preempted at any instruction, since mix has no stack check.
//
//go:noinline
func spin() {
	for x := uint64(0); ; runtime.Gosched() {
		y := x
		for i := 0; i < 50000; i++ {
			x, y = mix(x), y*6364136223846793005+1
		}
		if x != y {
			atomic.AddInt64(&wrong, 1)
		}
	}
}

//go:noinline
func rebuild(locked chan<- bool) {
	table.Lock()
	locked <- true
	time.Sleep(300 * time.Millisecond)
	table.Unlock()
}

//go:noinline
func lookup() {
	locked := make(chan bool)
	go rebuild(locked)
	<-locked
	table.Lock()
	table.Unlock()
}

//go:noinline
func handle(w http.ResponseWriter, r *http.Request) {
	n, _ := strconv.Atoi(r.URL.Path[1:])
	if count := atomic.AddInt64(&served, 1); slowEvery > 0 && count%slowEvery == 0 {
		lookup()
	}
	fmt.Fprint(w, triangle(guarded(n)), " ", len(make([]byte, 1000*n)))
}

//go:noinline
func ask(client *http.Client, address string, n int) bool {
	response, err := client.Get(fmt.Sprintf("http://%s/%d", address, n))
	if err != nil {
		return false
	}
	defer response.Body.Close()
	body, err := io.ReadAll(response.Body)
	return err == nil && string(body) == fmt.Sprint(n*(n+1)/2, " ", 1000*n)
}

func load(address string) {
	client := &http.Client{Transport: &http.Transport{}}
	for n := 0; ; n++ {
		if ask(client, address, n%60) {
			atomic.AddInt64(&right, 1)
		} else {
			atomic.AddInt64(&wrong, 1)
		}
	}
}

func main() {
	listener, err := net.Listen("tcp", "127.0.0.1:0")
	if err != nil {
		panic(err)
	}
	if len(os.Args) > 1 {
		slowEvery, _ = strconv.ParseInt(os.Args[1], 10, 64)
	} else {
		go spin()
	}
	go http.Serve(listener, http.HandlerFunc(handle))
	go load(listener.Addr().String())
	fmt.Println(listener.Addr().(*net.TCPAddr).Port)
	for lines := bufio.NewScanner(os.Stdin); lines.Scan(); {
		fmt.Println(atomic.LoadInt64(&right), atomic.LoadInt64(&wrong))
	}
}
