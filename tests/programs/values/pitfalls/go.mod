module pitfalls

go 1.18
