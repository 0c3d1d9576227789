package onnxalgebra

import (
	"math"

	"github.com/moot/moot/internal/onnx/build"
	"github.com/moot/moot/modelzoo/algebra"
)

// ONNX has no operator that factors or inverts, and a graph without loops cannot follow the size of
// its input. So a matrix is halved a fixed number of times, as in a block Cholesky factorisation,
// and the blocks left on the diagonal are whitened by a fixed number of matrix products.
const (
	halvings = 2
	// maxNorm is the greatest norm, for a block with a unit diagonal, that the iteration allows for.
	// No block of fewer rows can exceed it.
	maxNorm = 640
)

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
	w := r.op("Slice", r.whitenBlocks(raised, halvings), r.graph.Ints(0, 0), r.apply(algebra.Above, size, size))
	return r.op("Mul", w, scale)
}

// whitenBlocks whitens [A B; Bᵀ D] through A and its Schur complement, D − Bᵀ·A⁻¹·B.
func (r *Recorder) whitenBlocks(m string, depth int) string {
	if depth == 0 {
		return r.newtonSchulz(m)
	}
	halves := r.graph.OpN("Split", 2, build.Attrs{"axis": 0}, m)
	top := r.graph.OpN("Split", 2, build.Attrs{"axis": 1}, halves[0])
	half := r.rowCount(halves[0])
	d := r.op("Slice", halves[1], half, r.index(math.MaxInt32), r.index(1))

	first := r.whitenBlocks(top[0], depth-1)
	coupling := r.apply(algebra.TDot, first, top[1])
	second := r.whitenBlocks(r.graph.Op("Gemm", build.Attrs{"transA": 1, "alpha": -1.0}, coupling, coupling, d), depth-1)
	corner := r.graph.Op("Gemm", build.Attrs{"alpha": -1.0}, first, r.op("MatMul", coupling, second))
	return r.apply(algebra.Above, r.apply(algebra.Beside, first, corner), r.pad(second, half, r.index(0), r.index(0)))
}

// newtonSchulz returns the inverse square root of m. It keeps s = wᵀ·m·w while polynomials in s
// drive that to the identity.
func (r *Recorder) newtonSchulz(m string) string {
	norm := r.op("Sqrt", r.apply(algebra.RowSums, r.apply(algebra.ColumnSums, r.op("Mul", m, m))))
	s := r.op("Div", m, norm)
	w := r.op("Div", r.identity(r.rowCount(m)), r.op("Sqrt", norm))
	for i, step := range newtonSteps {
		attrs := build.Attrs{"alpha": -step.cubic, "beta": step.linear}
		w = r.graph.Op("Gemm", attrs, w, s, w)
		if i < len(newtonSteps)-1 {
			half := r.graph.Op("Gemm", attrs, s, s, s)
			s = r.graph.Op("Gemm", attrs, s, half, half)
		}
	}
	return w
}

// A newtonStep takes the root x of each eigenvalue to linear·x − cubic·x³.
type newtonStep struct{ linear, cubic float64 }

// newtonSteps take every x from √(Jitter/maxNorm) to 1 within float32's precision of 1. Each is
// Newton's step, 1.5x − 0.5x³, after the stretch that best raises the least x. The stretch is capped,
// or the greatest x would land so near 0 that its digits were lost.
var newtonSteps = func() (steps []newtonStep) {
	const maxStretch = 1.6
	for least := math.Sqrt(algebra.Jitter / maxNorm); least < 1-1e-6; {
		square := float64(least * least)
		stretch := min(math.Sqrt(3/(1+least+square)), maxStretch)
		step := newtonStep{float64(1.5 * stretch), float64(0.5 * stretch * stretch * stretch)}
		least = min(least*(step.linear-float64(step.cubic*square)), step.linear-step.cubic)
		steps = append(steps, step)
	}
	return steps
}()
