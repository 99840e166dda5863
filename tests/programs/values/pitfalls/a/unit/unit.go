package unit

type Size int

//go:noinline
func (s Size) Show(exact bool) { println(s, exact) }
