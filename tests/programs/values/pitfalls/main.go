// Functions whose values are easy to get wrong without DWARF.
package main

import (
	a "pitfalls/a/unit"
	b "pitfalls/b/unit"
	"unsafe"
)

type Point struct{ X, Y int }

//go:noinline
func (p Point) Scale(by float64) int { return int(float64(p.X+p.Y) * by) }

//go:noinline
func (p *Point) Move(by int8) {
	step = func(n int8) { p.X += int(n); println(n) }
	step(by)
}

type rare struct{ a, b uint16 }

// No interface has this method, so the linker drops its type.
//
//go:noinline
func (p *Point) Pruned(r rare) { println(p, r.a, r.b) }

type Table map[string]int

//go:noinline
func (t Table) Size() int { return len(t) }

type Box[T any] struct{ Item T }

//go:noinline
func (box *Box[T]) Put(item T) { box.Item = item; println(box) }

//go:noinline
func Generic[T any](value T, flag bool) T { println(flag); return value }

// The float takes no general register, and the array comes on the stack.
//
//go:noinline
func Mixed(f float64, n int, pair [2]int32, last int) { println(f, n, pair[1], last) }

//go:noinline
func Leaf(x, y int) int { return x - y }

//go:noinline
func MixedLeaf(f float64, n int) int { return int(f) + n }

//go:noinline
func Unused(int) { println() }

//go:noinline
func Idle(string, *Point) {}

//go:noinline
func Many(a, b, c, d, e, f, g, h, i, j, k int) { println(a, b, c, d, e, f, g, h, i, j, k) }

//go:noinline
func Opaque(p unsafe.Pointer) { println(p) }

//go:noinline
func Total(sizes []a.Size) { println(len(sizes)) }

func locals() []any {
	type Local int
	first := Local(1)
	{
		type Local string
		return []any{first, Local("second")}
	}
}

var (
	step    func(int8)
	kept    []any
	point                                   = &Point{1, 2}
	scaler  interface{ Scale(float64) int } = point
	mover   interface{ Move(int8) }         = point
	sizer   interface{ Size() int }         = Table{"a": 1}
	putter  interface{ Put(string) }        = &Box[string]{"old"}
	number  interface{ Show(bool) }         = a.Size(5)
	written interface{ Show(float64) }      = b.Size("five")
)

func main() {
	kept = locals()
	scaler.Scale(1.5)
	mover.Move(-3)
	point.Pruned(rare{7, 8})
	sizer.Size()
	putter.Put("new")
	number.Show(true)
	written.Show(2.5)
	Generic(int16(9), true)
	Mixed(1, 2, [2]int32{3, 4}, 5)
	Leaf(6, 7)
	MixedLeaf(1, 2)
	Unused(1)
	Idle("idle", &Point{1, 2})
	Many(1, 2, 3, 4, 5, 6, 7, 8, 9, 10, 11)
	Opaque(unsafe.Pointer(&Point{1, 2}))
	Total([]a.Size{5, 6})
}
