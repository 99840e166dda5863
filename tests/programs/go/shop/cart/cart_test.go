package cart

import "testing"

func TestLabel(t *testing.T) {
	c := &Cart{}
	c.Add("plum")
	if c.Label() != "plum" {
		t.Error(c.Label())
	}
}
