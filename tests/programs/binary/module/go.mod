module example.com/shop.v2

go 1.13

require example.com/shop.v2/nested v0.0.0

replace example.com/shop.v2/nested => ./nested
