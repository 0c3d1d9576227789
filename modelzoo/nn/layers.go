package nn

import (
	"math"
	"slices"
)

// Conv is a convolution whose kernel, stride and padding are the same on every side.
type Conv struct {
	Name       string
	Dims       int // 1 for series, 2 for images
	In, Out    int // channels
	Kernel     int
	Stride     int // at least 1
	Pad        int // at both ends of each side
	Transposed bool
	HasBias    bool // pointless before a BatchNorm
}

// Apply implements [Layer].
func (c Conv) Apply(l Layers, x Tensor) Tensor { return l.Conv(x, c) }

// Weight is [Out, In, kernel...], or [In, Out, kernel...] when transposed.
func (c Conv) Weight() Param {
	shape := []int{c.Out, c.In}
	if c.Transposed {
		shape = []int{c.In, c.Out}
	}
	p := Param{Name: c.Name + ".weight", Shape: append(shape, slices.Repeat([]int{c.Kernel}, c.Dims)...)}
	p.Spread = spread(p.Size() / shape[0])
	return p
}

// Bias is [Out]. It exists only if HasBias is set.
func (c Conv) Bias() Param {
	return Param{Name: c.Name + ".bias", Shape: []int{c.Out}, Spread: c.Weight().Spread}
}

// Params implements [Layer].
func (c Conv) Params() []Param {
	if c.HasBias {
		return []Param{c.Weight(), c.Bias()}
	}
	return []Param{c.Weight()}
}

// OutSide is the length of an output side for an input side of length in.
func (c Conv) OutSide(in int) int {
	if c.Transposed {
		return (in-1)*c.Stride + c.Kernel - 2*c.Pad
	}
	return (in+2*c.Pad-c.Kernel)/c.Stride + 1
}

// Linear is x·Weightᵀ + Bias over the last axis of x, which may have any rank.
type Linear struct {
	Name    string
	In, Out int
}

// Apply implements [Layer].
func (d Linear) Apply(l Layers, x Tensor) Tensor { return l.Linear(x, d) }

// Weight is [Out, In].
func (d Linear) Weight() Param {
	return Param{Name: d.Name + ".weight", Shape: []int{d.Out, d.In}, Spread: spread(d.In)}
}

// Bias is [Out].
func (d Linear) Bias() Param {
	return Param{Name: d.Name + ".bias", Shape: []int{d.Out}, Spread: spread(d.In)}
}

// Params implements [Layer].
func (d Linear) Params() []Param { return []Param{d.Weight(), d.Bias()} }

// spread bounds PyTorch's default initialiser.
func spread(fanIn int) float64 { return 1 / math.Sqrt(float64(fanIn)) }

// PyTorch's defaults for BatchNorm.
const (
	BatchNormEpsilon  = 1e-5
	BatchNormMomentum = 0.1
)

// BatchNorm normalises each channel: by the batch's statistics in training, and
// by their running averages otherwise. Its four parameters are [Channels].
type BatchNorm struct {
	Name     string
	Channels int
}

// Apply implements [Layer].
func (b BatchNorm) Apply(l Layers, x Tensor) Tensor { return l.BatchNorm(x, b) }

// Scale multiplies the normalised values.
func (b BatchNorm) Scale() Param {
	return Param{Name: b.Name + ".weight", Shape: []int{b.Channels}, Center: 1}
}

// Shift is added after Scale.
func (b BatchNorm) Shift() Param {
	return Param{Name: b.Name + ".bias", Shape: []int{b.Channels}}
}

// Mean is the running mean.
func (b BatchNorm) Mean() Param {
	return Param{Name: b.Name + ".running_mean", Shape: []int{b.Channels}, Statistic: true}
}

// Variance is the running unbiased variance.
func (b BatchNorm) Variance() Param {
	return Param{Name: b.Name + ".running_var", Shape: []int{b.Channels}, Center: 1, Statistic: true}
}

// Params implements [Layer], in the order of ONNX's BatchNormalization inputs.
func (b BatchNorm) Params() []Param { return []Param{b.Scale(), b.Shift(), b.Mean(), b.Variance()} }

// MaxPool halves each of Dims sides, keeping the greatest value of each window
// of two and dropping an odd last entry.
type MaxPool struct{ Dims int }

// Apply implements [Layer].
func (p MaxPool) Apply(l Layers, x Tensor) Tensor { return l.MaxPool(x, p) }

// Params implements [Layer].
func (MaxPool) Params() []Param { return nil }

// Dropout zeroes this share of the values in training, and is otherwise the identity.
type Dropout float64

// Apply implements [Layer].
func (d Dropout) Apply(l Layers, x Tensor) Tensor { return l.Dropout(x, d) }

// Params implements [Layer].
func (Dropout) Params() []Param { return nil }

// Activation is a function without parameters.
type Activation string

// The activations. Softmax runs over the last axis.
const (
	ReLU     Activation = "relu"
	Sigmoid  Activation = "sigmoid"
	Softplus Activation = "softplus"
	Softmax  Activation = "softmax"
)

// Apply implements [Layer].
func (f Activation) Apply(l Layers, x Tensor) Tensor { return l.Activate(x, f) }

// Params implements [Layer].
func (Activation) Params() []Param { return nil }

// Reshape gives each example this shape. With one entry it flattens.
type Reshape []int

// Apply implements [Layer].
func (r Reshape) Apply(l Layers, x Tensor) Tensor { return l.Reshape(x, r...) }

// Params implements [Layer].
func (Reshape) Params() []Param { return nil }
