//go:build libtorch

package torch

import (
	"github.com/sugarme/gotch/libtch"

	"github.com/moot/moot/internal/sizes"
)

// Operations broadcast, and count negative axes from the end, as in PyTorch.

func (t *Tensor) unary(f func(*handle, handle)) *Tensor {
	return t.session.op(func(out *handle) { f(out, t.c()) })
}

func (t *Tensor) binary(f func(*handle, handle, handle), u *Tensor) *Tensor {
	return t.session.op(func(out *handle) { f(out, t.c(), u.c()) })
}

func (t *Tensor) withScalar(f func(*handle, handle, libtch.Cscalar), v float64) *Tensor {
	scalar := libtch.AtsFloat(v)
	defer libtch.AtsFree(scalar)
	return t.session.op(func(out *handle) { f(out, t.c(), scalar) })
}

func (t *Tensor) withInts(f func(*handle, handle, []int64, int), values []int) *Tensor {
	return t.session.op(func(out *handle) { f(out, t.c(), int64s(values), len(values)) })
}

func (t *Tensor) reduce(f func(*handle, handle, []int64, int, int32, int32), axes []int) *Tensor {
	return t.session.op(func(out *handle) { f(out, t.c(), int64s(axes), len(axes), 0, float32Kind) })
}

// Add returns t + u.
func (t *Tensor) Add(u *Tensor) *Tensor { return t.binary(libtch.AtgAdd, u) }

// Sub returns t − u.
func (t *Tensor) Sub(u *Tensor) *Tensor { return t.binary(libtch.AtgSub, u) }

// Mul returns the elementwise product.
func (t *Tensor) Mul(u *Tensor) *Tensor { return t.binary(libtch.AtgMul, u) }

// Div returns the elementwise quotient.
func (t *Tensor) Div(u *Tensor) *Tensor { return t.binary(libtch.AtgDiv, u) }

// Scale returns t·v.
func (t *Tensor) Scale(v float64) *Tensor { return t.withScalar(libtch.AtgMulScalar, v) }

// Shift returns t + v.
func (t *Tensor) Shift(v float64) *Tensor { return t.withScalar(libtch.AtgAddScalar, v) }

// Sum adds over the axes and removes them. With none it adds everything.
func (t *Tensor) Sum(axes ...int) *Tensor { return t.reduce(libtch.AtgSumDimIntlist, axes) }

// Mean averages over the axes and removes them. With none it averages everything.
func (t *Tensor) Mean(axes ...int) *Tensor { return t.reduce(libtch.AtgMeanDim, axes) }

// Max keeps the greatest value along an axis, and removes the axis.
func (t *Tensor) Max(axis int) *Tensor {
	if shape := t.Shape(); t.session.engine != nil && axis > 0 && axis == len(shape)-1 && sizes.Product(shape) > 0 {
		return t.session.peak(t)
	}
	return t.session.op(func(out *handle) { libtch.AtgAmax(out, t.c(), []int64{int64(axis)}, 1, 0) })
}

// Norm is the Euclidean length along an axis, which it removes.
func (t *Tensor) Norm(axis int) *Tensor {
	return t.withScalar(func(out *handle, self handle, p libtch.Cscalar) {
		libtch.AtgNormScalaroptDim(out, self, p, []int64{int64(axis)}, 1, 0)
	}, 2)
}

// Rows copies these entries of the first axis.
func (t *Tensor) Rows(rows []int) *Tensor {
	index := t.session.index(rows)
	return t.session.op(func(out *handle) { libtch.AtgIndexSelect(out, t.c(), 0, index.c()) })
}

// Softmax normalises exp(t) along the last axis.
func (t *Tensor) Softmax() *Tensor {
	return t.session.op(func(out *handle) { libtch.AtgSoftmax(out, t.c(), -1, float32Kind) })
}

// LogSoftmax is the logarithm of Softmax, without its rounding.
func (t *Tensor) LogSoftmax() *Tensor {
	return t.session.op(func(out *handle) { libtch.AtgLogSoftmax(out, t.c(), -1, float32Kind) })
}

// Reshape returns the same values in another shape, of which one length may be −1.
func (t *Tensor) Reshape(shape ...int) *Tensor {
	reshaped := t.withInts(libtch.AtgReshape, shape)
	if !t.session.noGrad {
		reshaped.reshapes = t
	}
	return reshaped
}

// Narrow returns a view of length entries along an axis.
func (t *Tensor) Narrow(axis, start, length int) *Tensor {
	return t.session.op(func(out *handle) { libtch.AtgNarrow(out, t.c(), int64(axis), int64(start), int64(length)) })
}

// Cat joins one or more tensors along an axis.
func Cat(axis int, tensors ...*Tensor) *Tensor {
	return tensors[0].session.op(func(out *handle) { libtch.AtgCat(out, handles(tensors), len(tensors), int64(axis)) })
}

// Detach returns a view of t through which no gradient flows.
func (t *Tensor) Detach() *Tensor { return t.unary(libtch.AtgDetach) }

// Leaf returns a detached view of t, with respect to which gradients can be taken.
func (t *Tensor) Leaf() *Tensor {
	detached := t.Detach()
	leaf := t.session.op(func(out *handle) { libtch.AtgSetRequiresGrad(out, detached.c(), 1) })
	leaf.leaf = true
	return leaf
}
