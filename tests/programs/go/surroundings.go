// Prints what a process inherits, all of which must be the same traced and untraced.
package main

import (
	"fmt"
	"os"
	"os/exec"
	"syscall"
)

func main() {
	fmt.Printf("%q\n%q\n", os.Args, os.Environ())
	for descriptor := 0; descriptor < 1100; descriptor++ {
		if syscall.Fstat(descriptor, new(syscall.Stat_t)) == nil {
			fmt.Println("descriptor", descriptor)
		}
	}
	inherited, err := exec.Command("/usr/bin/env").Output()
	fmt.Printf("%s%v\n", inherited, err)
}
