package unit

type Size string

//go:noinline
func (s Size) Show(scale float64) { println(s, scale) }
