// Serves N requests on W goroutines: requests N W [ROUNDS]. Each request starts a goroutine, waits
// for it, and calls step ROUNDS times. Every seventh ends in a panic, and every fifth calls handle again.
package main

import (
	"fmt"
	"os"
	"runtime"
	"strconv"
)

type user struct {
	name  string
	admin bool
}

type request struct {
	path string
	user *user
	size int16
	note interface{}
}

var rounds = 3

func step(n int) int { return n + 1 }

func fetch(id int, answer chan<- int) { answer <- step(id) }

func handle(id int, r *request) int {
	if id < 0 {
		return step(id)
	}
	answer := make(chan int)
	go fetch(id, answer)
	sum := <-answer
	if id%5 == 0 {
		sum += handle(-1, nil)
	}
	for i := 0; i < rounds; i++ {
		sum = step(sum)
	}
	runtime.Gosched()
	if id%7 == 0 {
		panic(sum)
	}
	return sum
}

func serve(id int) (sum int) {
	defer func() {
		if cause := recover(); cause != nil {
			sum = step(cause.(int))
		}
	}()
	r := &request{fmt.Sprint("/item/", id), &user{fmt.Sprint("u", id%10), id%50 == 0}, int16(-id), id}
	if id%100 == 99 {
		r.user = nil
	}
	return step(handle(id, r))
}

func main() {
	count, _ := strconv.Atoi(os.Args[1])
	workers, _ := strconv.Atoi(os.Args[2])
	if len(os.Args) > 3 {
		rounds, _ = strconv.Atoi(os.Args[3])
	}
	sums, total := make(chan int), 0
	for w := 0; w < workers; w++ {
		go func(id, sum int) {
			for ; id < count; id += workers {
				sum += serve(id)
			}
			sums <- sum
		}(w, 0)
	}
	for w := 0; w < workers; w++ {
		total += <-sums
	}
	fmt.Println(total)
}
