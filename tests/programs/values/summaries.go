// Passes values of the library's types to functions, and prints what Go itself says of them.
package main

import (
	"bytes"
	"context"
	"fmt"
	"io"
	"math/big"
	"net"
	"net/http"
	"net/url"
	"os"
	"reflect"
	"strings"
	"sync"
	"sync/atomic"
	"time"
)

type key int

type own struct {
	context.Context
	Name string
}

type Point struct{ X, Y int }

type Wide struct {
	Name   string
	Unused [4]int
	Next   *Wide
	Inner  struct {
		Deep struct{ Deeper, Deepest string }
	}
	Comment string
}

var sink int

//go:noinline
func Context(ctx context.Context) { sink++ }

//go:noinline
func Request(r *http.Request) { sink++ }

//go:noinline
func Response(r *http.Response) { sink++ }

//go:noinline
func Any(v interface{}) { sink++ }

//go:noinline
func Fail(err error) { fmt.Printf("Fail\terror(%q)\n", err) }

//go:noinline
func Conn(c net.Conn, tcp *net.TCPConn) {
	both := fmt.Sprintf("tcp(%v->%v)", c.LocalAddr(), c.RemoteAddr())
	fmt.Printf("Conn\t%s, %s\n", both, both)
}

//go:noinline
func Address(a net.Addr) { fmt.Printf("Address\t%v\n", a) }

//go:noinline
func File(f *os.File, w io.Writer) { sink++ }

//go:noinline
func Locks(m *sync.Mutex, rw *sync.RWMutex, group *sync.WaitGroup) { sink++ }

//go:noinline
func Big(n *big.Int) { fmt.Printf("Big\tbig.Int(%v)\n", n) }

//go:noinline
func Reflected(v reflect.Value) { sink++ }

//go:noinline
func Names(m map[string]int) { sink++ }

//go:noinline
func Squares(m map[int32]int64) { sink++ }

//go:noinline
func Set(m map[Point]struct{}) { sink++ }

//go:noinline
func Crowded(w *Wide, id int, other Wide, why error) { sink++ }

func contexts() {
	Context(context.Background())
	ctx, stop := context.WithTimeout(context.WithValue(context.TODO(), key(1), "one"), time.Hour)
	deep := ctx
	for i := 0; i < 8; i++ {
		var stop func()
		deep, stop = context.WithCancel(deep)
		defer stop()
	}
	Context(deep)
	Context(context.WithValue(own{ctx, "mine"}, "k", 2))
	stop()
	Context(deep)
	ctx, stop = context.WithTimeout(context.Background(), -time.Second)
	defer stop()
	Context(ctx)
	deep = context.WithValue(context.Background(), "far", true)
	for i := 0; i < 100; i++ {
		deep, stop = context.WithCancel(deep)
		defer stop()
	}
	Context(deep)
}

func network() {
	r, _ := http.NewRequest("POST", "https://me:secret@example.com/a/b?c=d", nil)
	Request(r)
	Any(r.URL)
	r.URL = &url.URL{Path: "/x\"), \x1b"}
	Request(r)
	Request(nil)
	Response(&http.Response{StatusCode: 404, ContentLength: 9})
	listener, _ := net.Listen("tcp", "127.0.0.1:0")
	c, _ := net.Dial("tcp", listener.Addr().String())
	Conn(c, c.(*net.TCPConn))
	Address(c.LocalAddr())
	Address(&net.UDPAddr{IP: net.ParseIP("fe80::1"), Port: 53, Zone: "lo"})
	Address(&net.TCPAddr{Port: 80})
	Address(&net.UnixAddr{Name: "/run/x", Net: "unix"})
	c.SetReadDeadline(time.Unix(1, 0))
	_, err := c.Read(make([]byte, 1))
	Fail(err)
	Fail(&net.DNSError{Err: "no such host", Name: "x.invalid", Server: "resolver"})
}

func others() {
	File(os.Stdin, os.Stderr)
	var m sync.Mutex
	var rw sync.RWMutex
	var group sync.WaitGroup
	Locks(&m, &rw, &group)
	m.Lock()
	rw.RLock()
	rw.RLock()
	group.Add(3)
	Locks(&m, &rw, &group)
	var held atomic.Value
	held.Store("held")
	Any(&held)
	buffer := bytes.NewBufferString("read unread")
	buffer.Next(5)
	Any(buffer)
	var builder strings.Builder
	builder.WriteString("built")
	Any(&builder)
	Big(new(big.Int))
	Big(new(big.Int).Exp(big.NewInt(-7), big.NewInt(61), nil))
	Reflected(reflect.ValueOf(Point{}))
}

func maps() {
	Names(map[string]int{})
	Names(map[string]int{"one": 1, "two": 2})
	Set(map[Point]struct{}{{1, 2}: {}})
	squares := map[int32]int64{}
	for i := int32(1); i <= 2000; i++ {
		squares[i] = int64(i) * int64(i)
		if i%3 == 0 {
			delete(squares, i)
		}
		Squares(squares)
	}
}

func main() {
	contexts()
	network()
	others()
	maps()
	wide := Wide{Name: "first", Comment: strings.Repeat("long ", 20)}
	wide.Inner.Deep.Deepest = "bottom"
	Crowded(&wide, 177, wide, fmt.Errorf("quote %d: not found", 177))
}
