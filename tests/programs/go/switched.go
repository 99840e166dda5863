// Does what each argument says. A number raises that signal, "step" makes a call, "notify N" and
// "stop" start and end listening, and "receive" waits for what was listened to.
package main

import (
	"fmt"
	"os"
	"os/signal"
	"runtime"
	"strconv"
	"syscall"
)

func step(number int) {
	fmt.Println("step", number)
	fmt.Fprint(os.Stderr, "")
}

func signalOf(word string) syscall.Signal {
	number, _ := strconv.Atoi(word)
	return syscall.Signal(number)
}

func main() {
	runtime.LockOSThread()
	signals := make(chan os.Signal, 1)
	for i := 1; i < len(os.Args); i++ {
		switch word := os.Args[i]; word {
		case "step":
			step(i)
		case "notify":
			i++
			signal.Notify(signals, signalOf(os.Args[i]))
		case "stop":
			signal.Stop(signals)
		case "receive":
			fmt.Println("got", <-signals)
		default:
			syscall.Tgkill(os.Getpid(), syscall.Gettid(), signalOf(word))
		}
	}
}
