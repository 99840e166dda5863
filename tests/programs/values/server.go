// An HTTP server on loopback and its client, whose handlers get the same values in every run.
package main

import (
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"io"
	"net/http"
	"net/http/httptest"
	"strings"
	"time"
)

type Item struct {
	Name  string
	Price float64
	Tags  []string
	Added time.Time
}

type Catalog interface {
	Find(name string, patience time.Duration) (*Item, error)
	Add(item Item) (int, bool)
	Count(ctx context.Context, wanted map[string]int)
}

type Shelf struct {
	label string
	items []Item
}

func (s *Shelf) Find(name string, patience time.Duration) (*Item, error) {
	for i := range s.items {
		if s.items[i].Name == name {
			return &s.items[i], nil
		}
	}
	return nil, fmt.Errorf("%s: %w", name, errors.New("not found"))
}

func (s *Shelf) Add(item Item) (int, bool) {
	s.items = append(s.items, item)
	return len(s.items), true
}

func (s *Shelf) Count(ctx context.Context, wanted map[string]int) {}

type API struct{ catalog Catalog }

func (a API) ServeHTTP(w http.ResponseWriter, r *http.Request) {
	if r.Method == "POST" {
		var item Item
		json.NewDecoder(r.Body).Decode(&item)
		a.catalog.Add(item)
	} else if item, err := a.catalog.Find(r.URL.Path[len("/item/"):], time.Second); err != nil {
		a.catalog.Count(context.WithValue(context.Background(), "id", "abc"),
			map[string]int{r.URL.Path[len("/item/"):]: 1})
		http.Error(w, err.Error(), http.StatusNotFound)
	} else {
		json.NewEncoder(w).Encode(item)
	}
}

func health(w http.ResponseWriter, r *http.Request) { io.WriteString(w, "ok\n") }

func show(response *http.Response, err error) {
	if err != nil {
		panic(err)
	}
	defer response.Body.Close()
	body, _ := io.ReadAll(response.Body)
	fmt.Printf("%s %s", response.Status, body)
}

func main() {
	mux := http.NewServeMux()
	mux.Handle("/item/", API{&Shelf{label: "top"}})
	mux.HandleFunc("/health", health)
	server := httptest.NewServer(mux)
	defer server.Close()
	client := server.Client()
	for n := 0; n < 5; n++ {
		item := fmt.Sprintf(`{"Name": "b%d", "Price": %d.5, "Tags": ["new"],
			"Added": "2020-01-02T03:04:05Z"}`, n, n)
		show(client.Post(server.URL+"/item/", "application/json", strings.NewReader(item)))
		show(client.Get(fmt.Sprintf("%s/item/b%d", server.URL, 2*n)))
	}
	show(client.Get(server.URL + "/health"))
}
