// Runs another program as a child, then replaces itself with it.
package main

import (
	"os"
	"os/exec"
	"syscall"
)

//go:noinline
func launch(path string) {
	child := exec.Command(path)
	child.Stdout = os.Stdout
	if err := child.Run(); err != nil {
		panic(err)
	}
}

func main() {
	launch(os.Args[1])
	panic(syscall.Exec(os.Args[1], os.Args[1:], os.Environ()))
}
