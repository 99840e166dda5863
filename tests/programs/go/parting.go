// Workers take jobs in an order that differs from run to run, as do addresses and times. FAULT in
// the environment makes one real difference, at job 23.
package main

import (
	"fmt"
	"os"
	"runtime"
	"sync"
	"time"
)

type job struct {
	id      int
	made    time.Time
	details *[]string
	tags    map[string]int
}

var fault = os.Getenv("FAULT")
var ballast [][]byte

func rate(id int) int {
	defer runtime.Gosched()
	if id == 23 && fault == "result" {
		return 0
	}
	return id%7 + 1
}

func audit(id int) { defer runtime.Gosched() }

func price(j *job) int {
	defer runtime.Gosched()
	if j.id == 23 && fault == "call" {
		audit(j.id)
	}
	if j.id == 23 && fault == "argument" {
		return rate(j.id+7000) * 10
	}
	return rate(j.id) * 10
}

func worker(jobs chan *job, sums chan int, group *sync.WaitGroup) {
	defer group.Done()
	for j := range jobs {
		time.Sleep(time.Duration(time.Now().UnixNano() % 200000))
		sums <- price(j)
	}
}

func greet(name string, group *sync.WaitGroup) {
	defer group.Done()
	if name == "c" && fault == "goroutine" {
		audit(len(name))
	}
	rate(len(name))
}

func main() {
	for i := 0; i < os.Getpid()%50; i++ {
		ballast = append(ballast, make([]byte, 64), make([]byte, 24))
	}
	jobs, sums := make(chan *job), make(chan int, 60)
	var group sync.WaitGroup
	for name := range map[string]bool{"a": true, "bb": true, "c": true, "ddd": true} {
		group.Add(2)
		go greet(name, &group)
		go worker(jobs, sums, &group)
	}
	for id := 0; id < cap(sums); id++ {
		jobs <- &job{id, time.Now(), &[]string{"x"}, map[string]int{"a": 1, "b": 2, "c": id}}
	}
	close(jobs)
	group.Wait()
	total := 0
	for len(sums) > 0 {
		total += <-sums
	}
	fmt.Println(total)
}
