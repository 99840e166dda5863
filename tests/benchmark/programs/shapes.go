// "calls N", "depth N" and "paths N" call leaf N times: in a row, ever deeper, or each time by
// another path. "bytes N TEXTS" passes that many strings of N bytes.
package main

import (
	"math/rand"
	"os"
	"strconv"
)

const callsPerBatch = 100

var total int

//go:noinline
func leaf() { total++ }

//go:noinline
func batch() {
	for i := 0; i < callsPerBatch; i++ {
		leaf()
	}
}

//go:noinline
func descend(levels int) {
	leaf()
	if levels > 1 {
		descend(levels - 1)
	}
}

//go:noinline
func left(paths int) {
	leaf()
	if paths > 1 {
		left(paths / 2)
	}
	if paths > 2 {
		right((paths - 1) / 2)
	}
}

//go:noinline
func right(paths int) { left(paths) }

//go:noinline
func take(text string) { total += len(text) }

// Random letters do not compress away, and the full stop shows that none was cut off.
func passTexts(texts, length int) {
	text := make([]byte, length)
	for i := 0; i < texts; i++ {
		for at, bits := 0, rand.Uint64(); at < length; at++ {
			bits = bits*6364136223846793005 + 1
			text[at] = 'a' + byte(bits>>60)
		}
		text[length-1] = '.'
		take(string(text))
	}
}

func main() {
	n, _ := strconv.Atoi(os.Args[2])
	switch os.Args[1] {
	case "calls":
		for ; n > 0; n -= callsPerBatch {
			batch()
		}
	case "depth":
		descend(n)
	case "paths":
		left(n)
	case "bytes":
		texts, _ := strconv.Atoi(os.Args[3])
		passTexts(texts, n)
	}
}
