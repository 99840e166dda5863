package store_test

import (
	"testing"

	"example.com/shop.v2/store"
)

func TestStock(t *testing.T) {
	if store.Stock(1) != 2 {
		t.Fail()
	}
}
