// Its own packages, folders and functions are named as Go's runtime and its loans are.
package main

import (
	inner "shop/internal/runtime"
	"shop/runtime"
)

func main() { println(runtime.Start(), inner.Start()) }
