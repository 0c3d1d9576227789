package kernel

import (
	"math"
	"slices"
	"sync"
)

// A product of a few rows by a large matrix is bound by reading that matrix, and
// after a Relu much of it would be multiplied by zero. Leaving those terms out
// gives the same bits, provided that the weights are finite and no result is -0.
const (
	minSparseFloats = 1 << 18 // a smaller matrix stays in the second-level cache
	maxSparseRows   = 4
	// A block is searched for zeros only if an eighth of its every 17th value is zero.
	sampleStride = 17
)

var stepLists = sync.Pool{New: func() any { return new([blockDepth]step) }}

// CanSkipZeros reports whether a packed matrix is worth, and safe for, Product.SkipZeros.
func (m *MatMul) CanSkipZeros(packed []float32) bool {
	if m.PackedLen() < minSparseFloats {
		return false
	}
	// Zero times any weight that is not finite is NaN.
	sums := make([]float32, m.N)
	m.Multiply(Product{C: sums, A: make([]float32, m.K), B: packed, Rows: 1, Clamp: NoClamp}, 0, 1)
	return !slices.ContainsFunc(sums, func(sum float32) bool { return sum != 0 })
}

// multiplySparse reports whether it has computed the region.
func (m *MatMul) multiplySparse(p *Product, b region) bool {
	if b.rows > maxSparseRows {
		return false
	}
	room, _ := stepLists.Get().(*[blockDepth]step)
	defer stepLists.Put(room)
	m.multiplyRegion(p, b, room)
	for r := b.row; r < b.row+b.rows; r++ {
		if slices.ContainsFunc(p.C[r*m.N:][b.from:b.to], func(sum float32) bool { return math.Float32bits(sum) == 1<<31 }) {
			return false
		}
	}
	return true
}

// nonzeroSteps returns, in room, at least those of steps at which some row of a is not zero.
func (m *MatMul) nonzeroSteps(room *[blockDepth]step, steps []step, a []float32, rows int) []step {
	// used is 1 or 0, without a branch that would be mispredicted half the time.
	used := func(k int) int {
		magnitudes := math.Float32bits(a[k])
		for r := 1; r < rows; r++ {
			magnitudes |= math.Float32bits(a[r*m.rowStride+k])
		}
		return int((uint64(magnitudes<<1) + math.MaxUint32) >> 32)
	}
	zeros := 0
	for k := 0; k < len(steps); k += sampleStride {
		zeros += 1 - used(k)
	}
	if 8*zeros*sampleStride < len(steps) {
		return steps
	}
	n := 0
	for k, s := range steps {
		room[n] = s
		n += used(k)
	}
	return room[:n]
}
