// Errors and panics whose origin is easy to mistake.
package main

import (
	"context"
	"errors"
	"fmt"
	"sync"
	"time"
)

var errMissing = errors.New("missing")

func early() error  { return errMissing }
func late() error   { time.Sleep(20 * time.Millisecond); return errMissing }
func probe() error  { return errMissing }
func lookUp() error { return errMissing }
func given() error  { return errMissing }
func spare() error  { return errors.New("spare") }
func kept() error   { return errors.New("kept") }
func noise() error  { return errors.New("noise") }

func group(jobs ...func() error) (first error) {
	var running sync.WaitGroup
	var once sync.Once
	for _, job := range jobs {
		running.Add(1)
		go func(job func() error) {
			defer running.Done()
			if err := job(); err != nil {
				once.Do(func() { first = err })
			}
		}(job)
		time.Sleep(20 * time.Millisecond)
	}
	running.Wait()
	return first
}

func second() error { probe(); return fmt.Errorf("second: %w", lookUp()) }

func wrap(err error) error { return fmt.Errorf("wrap: %w", err) }

func outlast() error {
	err := kept()
	for i := 0; i < 40000; i++ {
		quietly()
	}
	return err
}

func quietly() { noise() }

func expire() error {
	ctx, cancel := context.WithTimeout(context.Background(), 50*time.Millisecond)
	defer cancel()
	<-ctx.Done()
	return ctx.Err()
}

func index(numbers []int) int {
	defer func() { recover() }()
	return numbers[3]
}

func throw()   { panic("first") }
func rethrow() { defer func() { panic(recover()) }(); throw() }
func catch()   { defer func() { recover() }(); rethrow() }

func main() {
	group(early, late)
	second()
	wrap(given())
	outlast()
	group(spare, expire)
	index(nil)
	catch()
}
