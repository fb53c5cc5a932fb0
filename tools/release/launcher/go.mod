module holdfast/launcher

go 1.25.0
