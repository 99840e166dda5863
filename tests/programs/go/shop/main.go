// A module of two packages that also calls the standard library.
package main

import (
	"fmt"

	"example.com/shop/cart"
)

func main() {
	c := &cart.Cart{}
	c.Add("pear")
	c.Add("fig")
	fmt.Println(c.Label())
}
