//go:build libtorch

package torch

import (
	"slices"

	"github.com/sugarme/gotch/libtch"

	"github.com/moot/moot/internal/sizes"
	"github.com/moot/moot/modelzoo/nn"
)

// Mode says how BatchNorm and dropout behave. Gradients can be taken in either.
type Mode int

const (
	// Eval normalises by the running statistics, and drops nothing.
	Eval Mode = iota
	// Train normalises by the batch, updates the running statistics, and drops out.
	Train
)

// Layers returns the fastest backend for these weights. Its tensors are *Tensor.
func (w *Weights) Layers(mode Mode) nn.Layers {
	if w.session.engine == nil {
		return w.PlainLayers(mode)
	}
	return fused{plain{w, mode}}
}

// PlainLayers returns the backend that makes one libtorch call for each layer.
// It is the reference for the faster one, and for exported models.
func (w *Weights) PlainLayers(mode Mode) nn.Layers { return plain{w, mode} }

type plain struct {
	*Weights
	mode Mode
}

func (l plain) Conv(x nn.Tensor, c nn.Conv) nn.Tensor {
	var bias handle
	if c.HasBias {
		bias = l.Get(c.Bias()).c()
	}
	n := c.Dims
	return l.session.op(func(out *handle) {
		libtch.AtgConvolution(out, x.(*Tensor).c(), l.Get(c.Weight()).c(), bias,
			perSide(c.Stride, n), n, perSide(c.Pad, n), n, perSide(1, n), n, flag(c.Transposed), perSide(0, n), n, 1)
	})
}

func perSide(value, dims int) []int64 { return slices.Repeat([]int64{int64(value)}, dims) }

func (l plain) BatchNorm(x nn.Tensor, b nn.BatchNorm) nn.Tensor {
	in := x.(*Tensor)
	if l.mode == Train && sizes.Product(in.Shape()) == b.Channels {
		failf("%s cannot take statistics from one value: train on batches of at least 2", b.Name)
	}
	return l.session.op(func(out *handle) {
		libtch.AtgBatchNorm(out, in.c(), l.Get(b.Scale()).c(), l.Get(b.Shift()).c(), l.Get(b.Mean()).c(), l.Get(b.Variance()).c(),
			flag(l.mode == Train), nn.BatchNormMomentum, nn.BatchNormEpsilon, 1)
	})
}

func (l plain) Linear(x nn.Tensor, d nn.Linear) nn.Tensor {
	return l.session.op(func(out *handle) {
		libtch.AtgLinear(out, x.(*Tensor).c(), l.Get(d.Weight()).c(), l.Get(d.Bias()).c())
	})
}

func (l plain) MaxPool(x nn.Tensor, p nn.MaxPool) nn.Tensor {
	pool, n := libtch.AtgMaxPool2d, p.Dims
	if n == 1 {
		pool = libtch.AtgMaxPool1d
	}
	return l.session.op(func(out *handle) {
		pool(out, x.(*Tensor).c(), perSide(2, n), n, perSide(2, n), n, perSide(0, n), n, perSide(1, n), n, 0)
	})
}

func (l plain) Dropout(x nn.Tensor, share nn.Dropout) nn.Tensor {
	return l.session.op(func(out *handle) {
		libtch.AtgDropout(out, x.(*Tensor).c(), float64(share), flag(l.mode == Train))
	})
}

func (plain) Activate(x nn.Tensor, f nn.Activation) nn.Tensor {
	switch t := x.(*Tensor); f {
	case nn.ReLU:
		return t.unary(libtch.AtgRelu)
	case nn.Sigmoid:
		return t.unary(libtch.AtgSigmoid)
	case nn.Softplus:
		return t.unary(libtch.AtgSoftplus)
	case nn.Softmax:
		return t.Softmax()
	}
	failf("unknown activation %q", f)
	return nil
}

func (plain) Reshape(x nn.Tensor, shape ...int) nn.Tensor {
	t := x.(*Tensor)
	return t.Reshape(append(t.Shape()[:1], shape...)...)
}

func (plain) Pad(x nn.Tensor, after ...int) nn.Tensor {
	var amounts []int // before and after, from the last axis backwards
	for _, n := range slices.Backward(after) {
		amounts = append(amounts, 0, n)
	}
	return x.(*Tensor).withInts(libtch.AtgConstantPadNd, amounts)
}

func (plain) Crop(x nn.Tensor, sides ...int) nn.Tensor {
	t := x.(*Tensor)
	for i, side := range sides {
		t = t.Narrow(2+i, 0, side)
	}
	return t
}

func (plain) Concat(xs ...nn.Tensor) nn.Tensor {
	tensors := make([]*Tensor, len(xs))
	for i, x := range xs {
		tensors[i] = x.(*Tensor)
	}
	return Cat(1, tensors...)
}

func (plain) Mean(x nn.Tensor, axis int) nn.Tensor { return x.(*Tensor).Mean(axis) }
func (plain) Add(a, b nn.Tensor) nn.Tensor         { return a.(*Tensor).Add(b.(*Tensor)) }
func (plain) Mul(a, b nn.Tensor) nn.Tensor         { return a.(*Tensor).Mul(b.(*Tensor)) }
