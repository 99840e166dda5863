// Prints primes from a chain of goroutines. It imports nothing, so that it compiles on its own.
package main

func sieve(in <-chan int, done chan<- bool) {
	prime, ok := <-in
	if !ok {
		done <- true
		return
	}
	println(prime)
	out := make(chan int)
	defer close(out)
	go sieve(out, done)
	for n := range in {
		if n%prime != 0 {
			out <- n
		}
	}
}

func main() {
	numbers, done := make(chan int), make(chan bool)
	go sieve(numbers, done)
	for n := 2; n < 50; n++ {
		numbers <- n
	}
	close(numbers)
	<-done
}
