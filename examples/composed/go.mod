module example.com/composed

go 1.26.0
