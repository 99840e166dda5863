module example.com/go-kv

go 1.19
