// Instances whose names spell out structs, with their tags.
package main

type Row struct {
	ID   int    `json:"id"`
	Name string `json:"name" mail:"a@b;c"`
}

type Pair struct{ A, B string }

type Table[K comparable, V any] struct{ rows map[K]V }

func (t *Table[K, V]) Put(key K, value V) { t.rows[key] = value }

func Keep[T any](x T) T { return x }

func main() {
	table := Table[int, Row]{map[int]Row{}}
	table.Put(Keep(1), Keep(Row{1, "a"}))
	Keep(Pair{})
	Keep(byte(1))
}
