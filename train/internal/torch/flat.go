//go:build libtorch

package torch

import "github.com/sugarme/gotch/libtch"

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
			p.binary(libtch.AtgSetSourceTensor_, packed.Narrow(0, offset, size(shape)).Reshape(shape...))
			offset += size(shape)
		}
	})
	return packed
}

// The operations below overwrite t and return it. They are not differentiable.

// LerpInPlace moves t this share of the way to u.
func (t *Tensor) LerpInPlace(u *Tensor, share float64) *Tensor {
	return t.withScalar(func(out *handle, self handle, weight libtch.Cscalar) {
		libtch.AtgLerp_(out, self, u.c(), weight)
	}, share)
}

// AddInPlace sets t to t + u.
func (t *Tensor) AddInPlace(u *Tensor) *Tensor { return t.binary(libtch.AtgAdd_, u) }

// MulInPlace sets t to t·u.
func (t *Tensor) MulInPlace(u *Tensor) *Tensor { return t.binary(libtch.AtgMul_, u) }

// ScaleInPlace sets t to t·v.
func (t *Tensor) ScaleInPlace(v float64) *Tensor { return t.withScalar(libtch.AtgMulScalar_, v) }

// ShiftInPlace sets t to t + v.
func (t *Tensor) ShiftInPlace(v float64) *Tensor { return t.withScalar(libtch.AtgAddScalar_, v) }

// AddQuotientInPlace sets t to t + u/v.
func (t *Tensor) AddQuotientInPlace(u, v *Tensor) *Tensor {
	return t.session.op(func(out *handle) { libtch.AtgAddcdiv_(out, t.c(), u.c(), v.c()) })
}

// SetSqrt sets t to the square root of u.
func (t *Tensor) SetSqrt(u *Tensor) *Tensor { return t.binary(libtch.AtgSqrtOut, u) }
