package main

import (
	"example.com/go-kv"
	"gopkg.in/conf.v3"
)

func größe() int { return 3 }

func main() {
	conf.Load()
	store.Get()
	größe()
}
