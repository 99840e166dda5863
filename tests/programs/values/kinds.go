// Values that random signatures do not reach: cut, wild, nested, unwound, and for selecting.

package main

import (
	"context"
	"errors"
	"fmt"
	"net/url"
	"os"
	"reflect"
	"strconv"
	"strings"
	"time"
	"unsafe"
)

type Point struct{ X, Y int }

type Node struct {
	Name string
	Next *Node
}

type Request struct {
	Point
	ID  int
	URL *url.URL
}

type Wide struct {
	Before int
	Middle [100]int64
	After  string
}

type Refusal struct {
	Code int
	Why  string
}

func (r *Refusal) Error() string { panic("the tracer must not run this") }

var Calls int

//go:noinline
func Lookup(name string, ids []int, at *Point) (int, error) { Calls++; return 42, nil }

//go:noinline
func (p Point) Moved(by int) Point { Calls++; return Point{p.X + by, p.Y + by} }

type Set map[int]bool

//go:noinline
func (s Set) Has(n int) bool { Calls++; return s[n] }

//go:noinline
func Chain(head *Node) { Calls++ }

//go:noinline
func Long(text string, numbers []int, data []byte) { Calls++ }

//go:noinline
func Big(wide Wide, last int) { Calls++ }

//go:noinline
func Wild(at *Point, text string, numbers []int, held interface{}, table map[int]int, f func()) {
	Calls++
}

//go:noinline
func Hold(held interface{}) { Calls++ }

//go:noinline
func Fail(err error) { Calls++ }

//go:noinline
func Moment(at time.Time) { Calls++ }

//go:noinline
func Overwrite(data []byte) []byte { data[0] = 'X'; return data }

//go:noinline
func Explode(n int) int { panic(n) }

//go:noinline
func Guard(n int) (caught bool) {
	defer func() { caught = recover() != nil }()
	Explode(n)
	return false
}

//go:noinline
func Work(step int) { Calls++ }

//go:noinline
func Serve(id int, r *Request, wait time.Duration) (string, error) {
	Work(id * 10)
	if r.URL == nil {
		return "", errors.New("no URL")
	}
	return r.URL.Path, nil
}

func wild() {
	words := [3]uintptr{0x10, 5, 5}
	at := unsafe.Pointer(&words)
	Wild(*(**Point)(at), *(*string)(at), *(*[]int)(at), *(*interface{})(at),
		*(*map[int]int)(at), *(*func())(at))
}

func failures() {
	_, missing := os.Open("/no/such/file")
	_, malformed := strconv.Atoi("4x")
	for _, err := range []error{missing, malformed, fmt.Errorf("load: %w", missing), context.DeadlineExceeded} {
		Fail(err)
		fmt.Printf("Fail\terror(%q)\n", err.Error())
	}
	Fail(&Refusal{403, "not yours"})
	Fail((*Refusal)(nil))
	Fail(&os.PathError{Op: "read", Path: "x", Err: &Refusal{1, "no"}})
}

func main() {
	Lookup("alice", []int{1, 2, 3}, &Point{1, 2})
	Point{1, 2}.Moved(3)
	Set{1: true, 2: true}.Has(2)
	ring := &Node{Name: "first"}
	ring.Next = ring
	Chain(ring)
	Long(strings.Repeat("a", 127)+"é"+strings.Repeat("b", 171), make([]int, 100), make([]byte, 130))
	Big(Wide{Before: 1, After: "end"}, 2)
	wild()
	Hold(Point{1, 2})
	Hold([]string{"a", "b"})
	Hold(reflect.New(reflect.ArrayOf(77, reflect.TypeOf(Point{}))).Elem().Interface())
	Hold("\x1b[2J\u202e\xff")
	failures()
	for _, at := range []time.Time{{}, time.Unix(1e9, 5).UTC(), time.Now().In(time.UTC)} {
		Moment(at)
		fmt.Printf("Moment\t%v\n", at)
	}
	now := time.Now()
	text := now.String()
	Moment(now)
	fmt.Printf("Moment\t%s\n", text)
	Overwrite([]byte("abc"))
	Guard(7)
	for id := 1; id <= 6; id++ {
		r := &Request{Point{id, -id}, 100 + id, &url.URL{Path: []string{"/even", "/odd"}[id%2]}}
		if id == 5 {
			r.URL = nil
		}
		Serve(id, r, time.Duration(id)*time.Millisecond)
	}
}
