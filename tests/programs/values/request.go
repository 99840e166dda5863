package main

import (
	"fmt"
	"net/http"
	"net/http/httptest"
)

func serve(w http.ResponseWriter, r *http.Request) {
	fmt.Fprintln(w, r.URL.Path)
	fmt.Fprintln(w, r.Method)
}
func main() { serve(httptest.NewRecorder(), httptest.NewRequest("GET", "/api/x", nil)) }
