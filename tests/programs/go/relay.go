// A client and a server: relay both|serve|ask PROTOCOL NETWORK ADDRESS. Eight clients ask for ids
// at once over kept connections. Only id 42 is slow, in main.stall.
package main

import (
	"bufio"
	"fmt"
	"io"
	"net"
	"net/http"
	"net/http/httptest"
	"os"
	"strconv"
	"strings"
	"sync"
	"time"
)

const clients, each = 8, 15

var protocol, network, address string

func check(err error) {
	if err != nil {
		panic(err)
	}
}

func stall() { defer func() {}(); time.Sleep(300 * time.Millisecond) }

func work(id int) string {
	defer time.Sleep(time.Duration(id%4) * 300 * time.Microsecond)
	if id == 42 {
		stall()
	}
	return strings.Repeat("x", id%3*9000) + strconv.Itoa(id)
}

func handle(w http.ResponseWriter, r *http.Request) {
	io.Copy(io.Discard, r.Body)
	id, _ := strconv.Atoi(r.URL.Path[1:])
	fmt.Fprintln(w, work(id))
}

// With "shared", the answers come in any order.
func serveLines(connection net.Conn) {
	var writing sync.Mutex
	answer := func(id int) {
		text := work(id)
		writing.Lock()
		defer writing.Unlock()
		fmt.Fprintln(connection, text)
	}
	for lines := bufio.NewScanner(connection); lines.Scan(); {
		id, _ := strconv.Atoi(lines.Text())
		if protocol == "shared" {
			go answer(id)
		} else {
			answer(id)
		}
	}
}

var web = &http.Client{Transport: &http.Transport{MaxIdleConnsPerHost: 4, MaxConnsPerHost: 4,
	Dial: func(string, string) (net.Conn, error) { return net.Dial(network, address) }}}
var site = "http://relay"

func serve() {
	listener, err := net.Listen(network, address)
	check(err)
	address = listener.Addr().String()
	switch protocol {
	case "http":
		go http.Serve(listener, http.HandlerFunc(handle))
	case "https", "h2":
		server := httptest.NewUnstartedServer(http.HandlerFunc(handle))
		server.Listener, server.EnableHTTP2 = listener, protocol == "h2"
		server.StartTLS()
		web, site = server.Client(), server.URL
		web.Transport.(*http.Transport).MaxIdleConnsPerHost = 2 * clients
	default:
		go func() {
			for {
				connection, err := listener.Accept()
				check(err)
				go serveLines(connection)
			}
		}()
	}
}

func dial() *bufio.ReadWriter {
	connection, err := net.Dial(network, address)
	check(err)
	return bufio.NewReadWriter(bufio.NewReader(connection), bufio.NewWriter(connection))
}

var shared struct {
	sync.Mutex
	line    *bufio.ReadWriter
	answers [clients * each]chan string
}

func readShared() {
	for {
		text, err := shared.line.ReadString('\n')
		check(err)
		id, _ := strconv.Atoi(strings.Trim(text, "x\n"))
		shared.answers[id] <- text
	}
}

func exchange(id int, line *bufio.ReadWriter) string {
	switch protocol {
	case "shared":
		shared.Lock()
		fmt.Fprintln(shared.line, id)
		shared.line.Flush()
		shared.Unlock()
		return <-shared.answers[id]
	case "lines":
		fmt.Fprintln(line, id)
		line.Flush()
		text, err := line.ReadString('\n')
		check(err)
		return text
	}
	body := strings.NewReader(strings.Repeat("y", id%5/4*100000))
	response, err := web.Post(fmt.Sprint(site, "/", id), "text/plain", body)
	check(err)
	defer response.Body.Close()
	text, err := io.ReadAll(response.Body)
	check(err)
	return string(text)
}

func ask(id int, line *bufio.ReadWriter) {
	if strings.Trim(exchange(id, line), "x\n") != strconv.Itoa(id) {
		panic("a wrong answer")
	}
}

func askAll() {
	var group sync.WaitGroup
	if protocol == "shared" {
		for id := range shared.answers {
			shared.answers[id] = make(chan string, 1)
		}
		shared.line = dial()
		go readShared()
	}
	for client := 0; client < clients; client++ {
		group.Add(1)
		go func(first int) {
			defer group.Done()
			var line *bufio.ReadWriter
			if protocol == "lines" {
				line = dial()
			}
			for id := first; id < first+each; id++ {
				ask(id, line)
			}
		}(client * each)
	}
	group.Wait()
	fmt.Println("done")
}

func main() {
	protocol, network, address = os.Args[2], os.Args[3], os.Args[4]
	if os.Args[1] != "ask" {
		serve()
	}
	if os.Args[1] == "both" {
		askAll()
		return
	}
	fmt.Println(address)
	for lines := bufio.NewScanner(os.Stdin); lines.Scan(); {
		askAll()
	}
}
