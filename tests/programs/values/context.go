package main

import (
	"context"
	"fmt"
	"time"
)

func get(ctx context.Context, id int) { fmt.Sprint(ctx.Err()); fmt.Sprint(id) }
func main() {
	c, stop := context.WithCancel(context.WithValue(context.Background(), "request-id", "abc"))
	defer stop()
	c, stop = context.WithTimeout(c, time.Second)
	defer stop()
	get(c, 42)
}
