//go:build libtorch

package torch

import (
	"github.com/sugarme/gotch/libtch"

	"github.com/moot/moot/internal/sizes"
	"github.com/moot/moot/train/internal/lanes"
)

// Flatten joins the values of tensors into one new vector.
func Flatten(tensors []*Tensor) *Tensor {
	vectors := make([]*Tensor, len(tensors))
	for i, t := range tensors {
		vectors[i] = t.Reshape(-1)
	}
	return Cat(0, vectors...)
}

// Pack moves the parameters into one vector and returns it. They become views
// of it, so an optimiser updates them all with the operations that one would take.
func Pack(params []*Tensor) (packed *Tensor) {
	s := params[0].session
	s.NoGrad(func() {
		packed = Flatten(params)
		offset := 0
		for _, p := range params {
			shape := p.Shape()
			p.binary(libtch.AtgSetSourceTensor_, packed.Narrow(0, offset, sizes.Product(shape)).Reshape(shape...))
			offset += sizes.Product(shape)
		}
	})
	return packed
}

// Adam is one step of that optimiser.
type Adam = lanes.Adam

// Update takes the step on packed weights and their moments, in place. Call it under [Session.NoGrad].
func Update(a Adam, weights, mean, square *Tensor, gradients []*Tensor) {
	s := weights.session
	if s.engine != nil {
		values, total := make([][]float32, len(gradients)), 0
		for i, g := range gradients {
			values[i] = g.memory()
			total += len(values[i])
		}
		if total != sizes.Product(weights.Shape()) {
			failf("%d gradients cannot update weights of shape %v", total, weights.Shape())
		}
		s.engine.Update(a, weights.memory(), mean.memory(), square.memory(), values)
		return
	}
	gradient := Flatten(gradients)
	mean.lerpInPlace(gradient, a.MeanShare)
	square.lerpInPlace(gradient.binary(libtch.AtgMul_, gradient), a.SquareShare)
	if a.Rate != 0 {
		divisor := gradient.binary(libtch.AtgSqrtOut, square).ShiftInPlace(a.Epsilon).ScaleInPlace(-1 / a.Rate)
		s.op(func(out *handle) { libtch.AtgAddcdiv_(out, weights.c(), mean.c(), divisor.c()) })
	}
}

// The operations below overwrite t and return it. They are not differentiable.

// lerpInPlace moves t this share of the way to u.
func (t *Tensor) lerpInPlace(u *Tensor, share float64) *Tensor {
	return t.withScalar(func(out *handle, self handle, weight libtch.Cscalar) {
		libtch.AtgLerp_(out, self, u.c(), weight)
	}, share)
}

// AddInPlace sets t to t + u.
func (t *Tensor) AddInPlace(u *Tensor) *Tensor { return t.binary(libtch.AtgAdd_, u) }

// ScaleInPlace sets t to t·v.
func (t *Tensor) ScaleInPlace(v float64) *Tensor { return t.withScalar(libtch.AtgMulScalar_, v) }

// ShiftInPlace sets t to t + v.
func (t *Tensor) ShiftInPlace(v float64) *Tensor { return t.withScalar(libtch.AtgAddScalar_, v) }

// AddProductInPlace sets t to t + u·v.
func (t *Tensor) AddProductInPlace(u, v *Tensor) *Tensor {
	return t.session.op(func(out *handle) { libtch.AtgAddcmul_(out, t.c(), u.c(), v.c()) })
}

// AddRowsInPlace adds the entries of u's first axis to these entries of t's.
func (t *Tensor) AddRowsInPlace(rows []int, u *Tensor) *Tensor {
	index := t.session.index(rows)
	return t.session.op(func(out *handle) { libtch.AtgIndexAdd_(out, t.c(), 0, index.c(), u.c()) })
}
