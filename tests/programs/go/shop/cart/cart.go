// Package cart is the module's second package.
package cart

import "strings"

// A Cart holds names of goods.
type Cart struct{ goods []string }

// Add puts one more in.
//
//go:noinline
func (c *Cart) Add(name string) { c.goods = append(c.goods, name) }

// Label lists the goods.
//
//go:noinline
func (c *Cart) Label() string { return strings.Join(c.goods, "+") }
