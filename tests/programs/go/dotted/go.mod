module example.com/app

go 1.19

require (
	example.com/go-kv v1.0.0
	gopkg.in/conf.v3 v3.0.0
)

replace example.com/go-kv => ./kv

replace gopkg.in/conf.v3 => ./conf
