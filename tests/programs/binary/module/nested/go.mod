module example.com/shop.v2/nested

go 1.13
