// A pool of workers serves requests from a store. About one request in 200 is slow, and
// doc/slow-calls.md finds out why.
package main

import (
	"fmt"
	"sort"
	"sync"
	"time"
)

type Store struct {
	mutex sync.Mutex
	items map[string]int
}

func (s *Store) Get(key string) int {
	s.mutex.Lock()
	defer s.mutex.Unlock()
	return s.items[key]
}

func (s *Store) Save(generation int) {
	s.mutex.Lock()
	defer s.mutex.Unlock()
	upload(fmt.Sprintf("backup-%d", generation), len(s.items))
}

//go:noinline
func upload(name string, items int) {
	time.Sleep(40 * time.Millisecond) // a distant server
}

func backUp(store *Store, generations <-chan int) {
	for generation := range generations {
		store.Save(generation)
	}
}

func render(value int) string {
	digits := make([]int, 200)
	for i := range digits {
		digits[i] = (value + i) * 7919 % 1000
	}
	sort.Ints(digits)
	return fmt.Sprint(digits[0])
}

func handle(store *Store, id int, key string) string {
	return render(store.Get(key) + id)
}

func work(store *Store, requests <-chan int, done *sync.WaitGroup) {
	defer done.Done()
	for id := range requests {
		handle(store, id, fmt.Sprintf("user-%d", id%50))
	}
}

func main() {
	store := &Store{items: map[string]int{"user-1": 1, "user-2": 2}}
	requests, generations := make(chan int), make(chan int)
	var done sync.WaitGroup

	go backUp(store, generations)
	for i := 0; i < 4; i++ {
		done.Add(1)
		go work(store, requests, &done)
	}
	for id := 0; id < 4000; id++ {
		if id%800 == 400 {
			generations <- id / 800
		}
		requests <- id
	}
	close(requests)
	done.Wait()
	fmt.Println("served 4000 requests")
}
