module interrupted

go 1.16
