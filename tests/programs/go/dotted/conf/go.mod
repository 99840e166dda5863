module gopkg.in/conf.v3

go 1.19
