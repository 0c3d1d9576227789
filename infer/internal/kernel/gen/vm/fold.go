package vm

// FoldLanes is the number of partial results that Fold combines.
const FoldLanes = 16

// Fold combines the FoldLanes values p[0] to p[15] that are in the given vectors, and returns the
// result in every lane. The order is the same on every target: first q[i] = (p[i] ∘ p[i+4]) ∘
// (p[i+8] ∘ p[i+12]), and then (q[0] ∘ q[2]) ∘ (q[1] ∘ q[3]).
func (m *Machine) Fold(v []Vec, op func(a, b Vec) Vec) Vec {
	shuffled := func(first, second string, a, b Vec) Vec { return op(m.apply(first, 0, a, b), m.apply(second, 0, a, b)) }
	quarters := func(a, b, c, d Vec) Vec { return op(op(a, b), op(c, d)) }
	var q Vec
	switch m.Lanes {
	case 1:
		part := func(i int) Vec { return quarters(v[i], v[i+4], v[i+8], v[i+12]) }
		return quarters(part(0), part(2), part(1), part(3))
	case 4:
		q = quarters(v[0], v[1], v[2], v[3])
	default:
		q = shuffled("evenBlocks", "oddBlocks", v[0], v[len(v)-1])
		q = shuffled("evenBlocks", "oddBlocks", q, q)
	}
	q = shuffled("zipLow", "zipHigh", q, q)
	return shuffled("zipLow", "zipHigh", q, q)
}
