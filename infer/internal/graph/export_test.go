package graph

var Families = []map[string]bool{elementwise, reductions}
