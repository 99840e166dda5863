// Errors with known origins, among decoys: one message from two places, and one variable from two.
package main

import (
	"context"
	"errors"
	"fmt"
	"os"
	"strconv"
	"sync"
)

var errMissing = errors.New("missing")

type statusError struct{ code int }

func (e *statusError) Error() string { return "status " + strconv.Itoa(e.code) }

var count struct {
	sync.Mutex
	calls, failures int
}

// Deferring it keeps each function too large to be inlined.
func tally() { count.Lock(); defer count.Unlock(); count.calls++ }

func readDisk(id int) (int, error) {
	defer tally()
	if id%10 == 1 {
		return 0, errors.New("timeout")
	}
	return id, nil
}

func readCache(id int) (string, error) {
	defer tally()
	if id%20 == 2 {
		return "", errors.New("timeout")
	}
	return "hit", nil
}

func findUser(id int) error {
	defer tally()
	if id%25 == 3 {
		return errMissing
	}
	return nil
}

func findOrder(id int) error {
	defer tally()
	if id%50 == 4 {
		return errMissing
	}
	return nil
}

func charge(id int) error {
	defer tally()
	if id == 55 {
		return &statusError{402}
	}
	return nil
}

func load(id int) error {
	defer tally()
	readCache(id)
	if _, err := readDisk(id); err != nil {
		return fmt.Errorf("load %d: %w", id, err)
	}
	if err := findUser(id); err != nil {
		return fmt.Errorf("user %d: %v", id, err)
	}
	return findOrder(id)
}

func watch(ctx context.Context, done chan struct{}) error {
	defer tally()
	select {
	case <-ctx.Done():
		return ctx.Err()
	case <-done:
		return nil
	}
}

func pay(id int) error {
	ctx, cancel := context.WithCancel(context.Background())
	defer cancel()
	results, done := make(chan error, 2), make(chan struct{})
	var watching sync.WaitGroup
	watching.Add(1)
	go func() { defer watching.Done(); watch(ctx, done) }()
	go func() {
		err := charge(id)
		if err != nil {
			cancel()
		} else {
			close(done)
		}
		results <- err
	}()
	watching.Wait()
	if err := <-results; err != nil {
		return fmt.Errorf("pay: %w", err)
	}
	return nil
}

func explode(id int) int {
	defer tally()
	if id%40 == 6 {
		panic("bad id")
	}
	return id
}

func guard(id int) (err error) {
	defer func() {
		if problem := recover(); problem != nil {
			err = fmt.Errorf("recovered: %v", problem)
		}
	}()
	explode(id)
	return nil
}

func request(id int) error {
	defer tally()
	if err := load(id); err != nil {
		return fmt.Errorf("request: %w", err)
	}
	if err := guard(id); err != nil {
		return err
	}
	return pay(id)
}

func serve(first int, group *sync.WaitGroup) {
	defer group.Done()
	for id := first; id < 100; id += 4 {
		if request(id) != nil {
			count.Lock()
			count.failures++
			count.Unlock()
		}
	}
}

func main() {
	var group sync.WaitGroup
	for first := 0; first < 4; first++ {
		group.Add(1)
		go serve(first, &group)
	}
	group.Wait()
	fmt.Fprintln(os.Stdout, count.calls, count.failures)
}
