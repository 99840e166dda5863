// Sends N requests to its own server on loopback, each from a goroutine of its own. All fail.
package main

import (
	"errors"
	"fmt"
	"net/http"
	"net/http/httptest"
	"os"
	"strconv"
)

func ask(server *httptest.Server, id int) error {
	response, err := server.Client().Get(server.URL)
	if err != nil {
		panic(err)
	}
	defer response.Body.Close()
	return fmt.Errorf("request %d: %w", id, errors.New(response.Status))
}

func main() {
	count, _ := strconv.Atoi(os.Args[1])
	server := httptest.NewServer(http.HandlerFunc(func(w http.ResponseWriter, _ *http.Request) {
		w.WriteHeader(http.StatusNotFound)
	}))
	results := make(chan error)
	for id := 0; id < count; id++ {
		go func(id int) { results <- ask(server, id) }(id)
		<-results
	}
}
