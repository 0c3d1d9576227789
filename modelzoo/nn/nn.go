// Package nn is the layer interface that every network is written against.
//
// A network is a value: a [Sequence] of layers that name their own parameters.
// Applying it to the training backend computes; applying it to the export
// backend records ONNX nodes. So the two cannot drift apart.
//
// Tensors are float32 and laid out as in PyTorch: [batch, channels, sides...].
// Layers return no errors. A backend reports a fault where the network was
// called, not between its layers.
package nn

import (
	"math/rand/v2"

	"github.com/moot/moot/internal/sizes"
)

// Tensor is a value that belongs to one backend. Networks only hand it on.
type Tensor any

// Layers is what a backend implements. It finds a layer's parameters by the
// names that the layer gives, such as [Conv.Weight].
type Layers interface {
	Conv(x Tensor, layer Conv) Tensor
	BatchNorm(x Tensor, layer BatchNorm) Tensor
	Linear(x Tensor, layer Linear) Tensor
	MaxPool(x Tensor, layer MaxPool) Tensor
	Dropout(x Tensor, layer Dropout) Tensor
	Activate(x Tensor, f Activation) Tensor

	// Reshape keeps the batch axis and gives the rest this shape.
	Reshape(x Tensor, shape ...int) Tensor
	// Pad appends after[i] zeros to side i, which is axis i+2.
	Pad(x Tensor, after ...int) Tensor
	// Crop keeps the first sides[i] entries of side i, which is axis i+2.
	Crop(x Tensor, sides ...int) Tensor
	// Concat joins tensors along the channel axis.
	Concat(xs ...Tensor) Tensor
	// Mean averages over one axis, other than the batch, and removes it.
	Mean(x Tensor, axis int) Tensor
	// Add and Mul take tensors of equal rank and broadcast axes of length 1.
	Add(a, b Tensor) Tensor
	Mul(a, b Tensor) Tensor
}

// Fuser is a backend that can run several layers as one, in any layout it likes.
type Fuser interface {
	// Fuse applies the first n layers to x. It declines with n = 0.
	Fuse(x Tensor, layers Sequence) (y Tensor, n int)
}

// Layer is a step of a network.
type Layer interface {
	Apply(l Layers, x Tensor) Tensor
	// Params lists what the layer keeps in a checkpoint, in a fixed order.
	Params() []Param
}

// Param describes a float32 tensor of a checkpoint. Shapes and starting values
// are PyTorch's.
type Param struct {
	Name  string
	Shape []int
	// Values start uniform in Center ± Spread.
	Center, Spread float64
	// Statistic marks a running average, which no optimiser touches.
	Statistic bool
}

// Size is the number of values in the parameter.
func (p Param) Size() int { return sizes.Product(p.Shape) }

// Draw returns starting values for the parameter.
func (p Param) Draw(random *rand.Rand) []float32 {
	values := make([]float32, p.Size())
	for i := range values {
		values[i] = float32(p.Center + p.Spread*(2*random.Float64()-1))
	}
	return values
}
