package onnxalgebra

import (
	"math"
	"slices"

	"github.com/moot/moot/internal/onnx/build"
	"github.com/moot/moot/modelzoo/algebra"
)

// ONNX has no operator that factors or inverts, and a graph without loops cannot follow the size of
// its input. So a matrix is halved a fixed number of times, as in a block Cholesky factorisation,
// and the blocks left on the diagonal are whitened by a fixed number of matrix products.
const (
	halvings = 2
	// usualNorm is the norm, of a block with a unit diagonal, up to which the iteration converges in
	// every direction. Beyond it the weakest directions are damped, as by a larger jitter.
	usualNorm = 32
)

// gram records [algebra.Matrix.Gram] as a sum over runs of rows. One long float32 sum will not do:
// where values repeat, its rounding errors all lean one way, and outgrow the jitter.
func (r *Recorder) gram(x string) string {
	const longestRun = 256
	rows := r.rowCount(x)
	runs := r.op("Div", r.op("Add", rows, r.index(longestRun-1)), r.index(longestRun))
	padded := r.pad(x, r.index(0), r.op("Mod", r.op("Neg", rows), runs), r.index(0))
	columns := r.node("Shape", build.Attrs{"start": 1}, x)
	stack := r.op("Reshape", padded, r.apply(algebra.Above, runs, r.index(-1), columns))
	products := r.op("MatMul", r.node("Transpose", build.Attrs{"perm": []int{0, 2, 1}}, stack), stack)
	return r.node("ReduceSum", build.Attrs{"keepdims": 0}, products, r.index(0))
}

// whiten records [algebra.Matrix.Whiten].
func (r *Recorder) whiten(a string) string {
	size := r.rowCount(a)
	diagonal := r.apply(algebra.RowSums, r.op("Mul", a, r.identity(size)))
	scale := r.op("Reciprocal", r.op("Sqrt", diagonal))
	unit := r.op("Mul", r.op("Mul", a, scale), r.op("Transpose", scale))

	// Rows of zeros make the size divisible. With the jitter they form a block of their own.
	extra := r.op("Mod", r.op("Neg", size), r.index(1<<halvings))
	padded := r.pad(unit, r.index(0), extra, extra)
	raised := r.op("Add", padded, r.op("Mul", r.identity(r.rowCount(padded)), r.number(algebra.Jitter)))
	w := r.op("Slice", r.whitenBlocks(raised, r.rowCount(padded), halvings), r.graph.Ints(0, 0), r.apply(algebra.Above, size, size))
	return r.op("Mul", w, scale)
}

// whitenBlocks whitens [A B; Bᵀ D] through A and its Schur complement, D − Bᵀ·A⁻¹·B.
func (r *Recorder) whitenBlocks(m, size string, depth int) string {
	if depth == 0 {
		return r.newtonSchulz(m, r.identity(size))
	}
	half := r.op("Div", size, r.index(2))
	halves := r.graph.OpN("Split", 2, build.Attrs{"axis": 0}, m)
	top := r.graph.OpN("Split", 2, build.Attrs{"axis": 1}, halves[0])
	d := r.op("Slice", halves[1], half, r.index(math.MaxInt32), r.index(1))
	a, b := top[0], top[1]

	first := r.whitenBlocks(a, half, depth-1)
	firstT := r.op("Transpose", first)
	solve := func(x string) string { return r.op("MatMul", first, r.op("MatMul", firstT, x)) }
	// A⁻¹·B is refined once. The complement is a small difference, which the first error can make negative.
	quotient := solve(b)
	quotient = r.op("Add", quotient, solve(r.op("Sub", b, r.op("MatMul", a, quotient))))
	second := r.whitenBlocks(r.op("Sub", d, r.apply(algebra.TDot, b, quotient)), half, depth-1)
	corner := r.op("Neg", r.op("MatMul", quotient, second))
	return r.apply(algebra.Above, r.apply(algebra.Beside, first, corner), r.pad(second, half, r.index(0), r.index(0)))
}

// newtonSchulz returns the inverse square root of m. It keeps s = wᵀ·m·w while the factors c·I − s
// drive s to the identity.
func (r *Recorder) newtonSchulz(m, identity string) string {
	norm := r.op("Sqrt", r.op("ReduceSumSquare", m))
	scale := r.op("Div", r.number(newtonStart), norm)
	s, w := r.op("Mul", m, scale), r.op("Mul", identity, r.op("Sqrt", scale))
	for i, c := range newtonShifts {
		factor := r.op("Sub", r.op("Mul", identity, r.number(c)), s)
		w = r.op("MatMul", w, factor)
		if i < len(newtonShifts)-1 {
			s = r.op("MatMul", r.op("MatMul", s, factor), factor)
		}
	}
	return w
}

// The iteration starts with the eigenvalues of s at most newtonStart, and has a step for each of
// newtonShifts.
var newtonStart, newtonShifts = newtonSchedule()

// newtonSchedule plans the steps y → y·(c − y)² that take every eigenvalue to within 10⁻⁴ of 1.
//
// A step peaks at y = c/3, with the value 4c³/27. Putting the greatest eigenvalue beyond the peak, by a
// factor called the overshoot, raises the least one faster. The overshoot is capped, or the greatest
// would land so near 0 that its digits were lost.
func newtonSchedule() (start float32, shifts []float32) {
	const maxOvershoot = 2.56
	var overshoots []float64
	for least := algebra.Jitter / usualNorm; least < 1-1e-4; { // as a share of the greatest
		overshoot := min(3/(1+math.Sqrt(least)+least), maxOvershoot)
		image := func(y float64) float64 { return y * (3 - y) * (3 - y) / 4 }
		least = min(image(float64(overshoot*least)), image(overshoot))
		overshoots = append(overshoots, overshoot)
	}
	greatest := 1.0
	shifts = make([]float32, len(overshoots))
	for i, overshoot := range slices.Backward(overshoots) {
		shifts[i] = float32(math.Cbrt(27 * greatest / 4))
		greatest = overshoot * float64(shifts[i]) / 3
	}
	return float32(greatest), shifts
}
