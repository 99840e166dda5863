module protected

go 1.18
