// Makes 1,000 calls, then ends as told: ending exit N | raise N | wait | catch N | echo.
package main

import (
	"fmt"
	"io"
	"os"
	"os/signal"
	"strconv"
	"syscall"
	"time"
)

var steps int

//go:noinline
func step() { steps++ }

//go:noinline
func end(how string, number int) {
	incoming := make(chan os.Signal, 1)
	switch how {
	case "exit":
		os.Exit(number)
	case "raise":
		syscall.Kill(os.Getpid(), syscall.Signal(number))
		time.Sleep(time.Hour)
	case "echo":
		io.Copy(os.Stdout, os.Stdin)
		fmt.Fprintln(os.Stderr, "to standard error")
		os.Exit(0)
	case "catch":
		signal.Notify(incoming, syscall.Signal(number))
	}
	fmt.Println(os.Getpid())
	select {
	case <-incoming:
	case <-time.After(time.Hour):
	}
	os.Exit(number + 50)
}

func main() {
	for i := 0; i < 1000; i++ {
		step()
	}
	number, _ := strconv.Atoi(os.Args[len(os.Args)-1])
	end(os.Args[1], number)
}
