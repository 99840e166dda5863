// Holds one function of each kind that the two Go toolchains name differently.
package main

import (
	"fmt"
	"strings"
	"sync"
)

type Point struct {
	x, y int
	name string
}

type snake_case int

type Locked struct {
	*Point
	sync.Mutex
}

type Shape interface {
	Move() int
	Area() int
}

func (p *Point) Move() int {
	step := func() int { return p.x }
	return step()
}

func (p Point) Area() int {
	defer func() { recover() }()
	return p.x * p.y
}

func (s snake_case) by_value() int { return int(s) }

func (s *snake_case) by_pointer() { recover() }

func héllo世界() { recover() }

func cold() int { return 1 }

func init() { fmt.Println("first") }

func init() { fmt.Println("second") }

func main() {
	var count snake_case
	var shape Shape = &Locked{Point: &Point{1, 2, "p"}}
	var text strings.Builder
	defer héllo世界()
	defer count.by_pointer()
	seen := map[Point]int{{}: cold()}
	move := shape.Move
	text.WriteString("area")
	go fmt.Println(len(seen))
	fmt.Println(text.String(), move(), shape.Area(), count.by_value(), strings.Repeat("a", 2))
}
